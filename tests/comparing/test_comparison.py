"""Against curves that are straight in phi, whose percentiles are known after any cut."""

from xml.etree import ElementTree

import numpy as np
import pytest

from ecpn_jax.comparing.comparison import compare
from ecpn_jax.comparing.figure import comparison_figure
from ecpn_jax.comparing.reading import read_references
from ecpn_jax.comparing.references import Reference
from ecpn_jax.grains.percentiles import weighted_percentiles

OURS = {"area": np.geomspace(8, 128, 101).tolist(), "number": [9.0] * 101}


def sieved(sizes, percents):
    return Reference(kind="sieve", sizes_mm=sizes, percents_finer=percents, in_classes=True)


def test_what_is_under_the_cutoff_is_taken_out():
    comparison = compare(sieved((2, 128), (25, 100)), OURS, 8)
    assert comparison.theirs_under_cutoff_percent == pytest.approx(50)
    assert [row["theirs_mm"] for row in comparison.rows()] == pytest.approx([None, 8, 8 * 16**0.68])
    assert [row["difference_mm"] for row in comparison.rows()] == pytest.approx([0] * 3, abs=1e-9)
    assert comparison.largest_gap_percent == pytest.approx(0, abs=1e-9)


def test_a_reference_twice_as_coarse():
    comparison = compare(sieved((16, 64, 256), (0, 50, 100)), OURS, 8)
    assert comparison.differences[1] == pytest.approx((50, 32, 32, 64, 64, -32, -50, 1))
    assert comparison.largest_gap_percent == pytest.approx(25)


def test_ours_is_cut_too_where_their_open_class_reaches_higher():
    comparison = compare(sieved((32, 64), (60, 80)), OURS, 8)
    assert (comparison.cutoff_mm, comparison.theirs_under_cutoff_percent) == (32, 60)
    assert comparison.differences[1] == pytest.approx((50, 32, 64, None, 64, 0, 0, 0), abs=1e-9)
    assert comparison.differences[2].difference_mm is None


@pytest.mark.parametrize("cutoff_mm", [1, 2, 8, 20, 20.5])
def test_cutting_stones_is_leaving_them_out(tmp_path, cutoff_mm):
    sizes = np.random.default_rng(0).lognormal(3, 0.7, 200).round().clip(3)
    (tmp_path / "a.csv").write_text("\n".join(["b_mm", *["<2"] * 30, *map(str, sizes)]))
    comparison, kept = (
        compare(*read_references(tmp_path / "a.csv"), OURS, cutoff_mm),
        sizes[sizes >= cutoff_mm],
    )
    expected = weighted_percentiles(kept, np.ones(len(kept)), [16, 50, 84])
    assert [each.theirs_above_cutoff_mm for each in comparison.differences] == pytest.approx(expected)
    assert comparison.theirs_under_cutoff_percent == pytest.approx(100 - 100 * len(kept) / 230)


@pytest.mark.parametrize("curves", [OURS, {}])
@pytest.mark.parametrize(
    "reference", [sieved((0.001, 2), (0, 100)), sieved((1, 2), (9, 50)), sieved((300, 900), (5, 100))]
)
def test_curves_with_nothing_in_common(reference, curves):
    comparison = compare(reference, curves, 8)
    assert {row["difference_mm"] for row in comparison.rows()} == {None}
    assert (
        "Sieve, as given" in ElementTree.fromstring(comparison_figure(comparison, axis="b_axis")).itertext()
    )
