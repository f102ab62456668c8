"""What the page says of its numbers."""

import hashlib
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from ecpn_jax.drawing.figures import Curve, compare_curves
from ecpn_jax.drawing.svg import without_size
from ecpn_jax.grains import Conventions
from ecpn_jax.grains.analysis import analyse
from ecpn_jax.grains.flags import summary_flags
from ecpn_jax.report.joining import join_results
from ecpn_jax.scale import Gauge

RELEASED = Path(__file__).parents[1] / "released/stored.zip"
AXES = {"axis": "b_axis", "unit": "mm", "weighting": "area"}


def squares(sides):
    """In a row, and clear of the frame."""
    labels = np.zeros((max(sides) + 10, sum(sides) + 5 * len(sides) + 5), np.int32)
    for label, (side, right) in enumerate(zip(sides, np.cumsum(np.add(sides, 5)), strict=True), start=1):
        labels[5 : 5 + side, right - side : right] = label
    return labels


def analysed(sides, pixel_size_mm=1.0, **conventions):
    conventions = Conventions(edge_rule="include", **conventions)
    return analyse(squares(sides), conventions=conventions, pixel_size_mm=pixel_size_mm)


def curves(count):
    return [Curve(f"s{n}", [n, 2 * n, 3 * n]) for n in range(1, count + 1)]


def test_no_count_of_zero_stands_beside_a_d50(store, report, field):
    summary = store("a", field * (field == 1)).summary
    assert summary["grains_counted"] == 0 and summary["d50_area_px"]
    page = report()
    assert "1 grain, 1 with a weight by area" in page and "0 counted" not in page


def test_percentiles_on_one_grain_are_marked(store, report, field):
    store("a", field)
    assert "By area, D25, D50, D75, D84 and D95 fall on one grain, number 1." in report()


@pytest.mark.parametrize(
    ("sides", "named"),
    [
        ([20, 21, 22], []),
        ([20, 21, 22] * 3, ["mean"]),
        ([20, 21, 22] * 10, ["mean", "sorting"]),
        ([20, 21, 22] * 40, ["mean", "sorting", "skewness", "kurtosis"]),
        ([20, 21, 22] * 40 + [300], []),
    ],
)
def test_classes_need_enough_effective_grains(sides, named):
    summary, areas = analysed(sides).summary, np.square(sides, dtype=float)
    assert summary["grains_effective"] == round(areas.sum() ** 2 / np.square(areas).sum())
    for method in ("folk_ward", "moment"):
        statistics = ("mean", "sorting", "skewness", "kurtosis")
        assert [name for name in statistics if summary[f"{method}_{name}_class"]] == named
        assert summary[f"{method}_sorting_phi"] > 0


def test_flags_follow_the_interval_and_the_cutoff():
    even, with_boulders = [20, 21, 22] * 20, [20, 21, 22] * 20 + [60] * 7
    assert analysed(even).flags == []
    assert (
        summary_flags(analysed(with_boulders).summary) == analysed(with_boulders).flags == ["wide interval"]
    )
    assert "few grains" in analysed([*even, 400]).flags
    assert analysed(even, 0.5, cutoff_px=0, cutoff_mm=0.7).flags == ["low cut-off"]
    assert analysed(even, 0.1, cutoff_px=8).flags == []


@pytest.mark.parametrize("count", [9, 24])
def test_each_curve_has_a_style_and_a_name_of_its_own(count):
    root = ElementTree.fromstring(compare_curves(curves(count), **AXES))
    paths = root.findall("{*}path[@data-sample]")
    assert len({(path.get("stroke"), path.get("stroke-dasharray")) for path in paths}) == count
    assert {curve.name for curve in curves(count)} <= set(root.itertext())


def test_of_a_crowd_the_ends_and_the_middle_are_named():
    words = ElementTree.fromstring(compare_curves(curves(101), **AXES)).itertext()
    assert [word[1:] for word in words if re.fullmatch(r"s\d+", word)] == [
        "1",
        "2",
        "3",
        "51",
        "99",
        "100",
        "101",
    ]


def test_a_crowd_of_the_first_release_can_be_drawn_again():
    figure = without_size(compare_curves(curves(9), keyed=False, **AXES))
    assert hashlib.sha256(figure.encode()).hexdigest()[:16] == "754c7e13bc3f1109"


def test_unlike_samples_are_marked_in_the_table_and_the_figure(store, report, field, tmp_path):
    store("a", field, pixel_size_mm=1)
    assert "These rows differ" not in report()
    store("b", field, pixel_size_mm=0.5, conventions={"edge_rule": "exclude"})
    store("c", field)
    page = report()
    assert "These rows differ in unit, edge rule and cut-off" in page
    assert all(words in page for words in ("edge rule: exclude</small>", ">6.00 mm<", ">12.0 px<"))
    words = " ".join(ElementTree.parse(tmp_path / "out/cumulative_curves.svg").getroot().itertext())
    assert "a from 12.0 mm, weighted b from 6.00 mm, exclude" in words and "2 of 3 are shown" in words


def test_one_methods_paragraph_states_what_samples_do_not_share(store, report, field):
    settings = {"method": "ecpn", "weights": "my-run", "edge_threshold": 0.6}
    gauge, mask = Gauge((0, 9), (100, 9), 50), np.indices(field.shape)[0] < 270
    store("a", field, pixel_size_mm=0.25, scale_source="typed", settings=settings | {"grain_size_px": 80})
    settings |= {"grain_size_px": 40}
    store("b", field, mask=mask, pixel_size_mm=0.5, scale_source="ruler", gauge=gauge, settings=settings)
    page = report()
    assert "A mask leaves out 10.0% of the picture" in page
    (paragraph,) = re.findall("<p>(Grains were outlined.*)</p>", page)
    for words in (
        "fine-tuned or retrained weights (my-run)",
        "except edge threshold = 0.6 and grain size = 40 to 80 px",
        "A mask left out 10% of the area in 1 of the 2 samples",
        "0.5 mm per pixel, came from a ruler in the picture, measured over 50 mm",
        "under 12 px (3 to 6 mm)",
    ):
        assert words in paragraph


def test_results_of_the_first_release_keep_their_own_key(tmp_path):
    shutil.unpack_archive(RELEASED, tmp_path)
    join_results(tmp_path / "out")
    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert page.count("Pink grains that the frame cuts can still weigh much by area") == 3
    assert not re.search("no weight: |kurtic|skewed|--pixel-size", page)
    assert not list(tmp_path.rglob("*.earlier-*"))
