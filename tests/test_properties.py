"""Seeded property tests of the parsers and round trips."""

import contextlib
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.grains import trace_outlines
from ecpn_jax.grains.facts import Facts
from ecpn_jax.io.grids import Grid
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.io.lengths import parse_length_mm
from ecpn_jax.io.masks import read_labels
from ecpn_jax.io.outlines.geojson import write_geojson, write_map_geojson
from ecpn_jax.io.outlines.rois import write_rois
from ecpn_jax.roles import Role, parse_name, parse_roles
from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.scales import PixelSizes

UNITS_MM = {
    "nm": 1e-6,
    "um": 1e-3,
    "µm": 1e-3,
    "microns": 1e-3,
    "mm": 1,
    "MM": 1,
    "cm": 10,
    "m": 1000,
    "in": 25.4,
}
LIGHTS = {"ppl": "plane", "PPL": "plane", "plane light": "plane", "xpl": "crossed", "Crossed": "crossed"}

label_images = arrays(
    np.int32,
    array_shapes(min_dims=2, max_dims=2, max_side=12),
    elements=st.sampled_from([0, 1, 2, 7, 70_000]),
    fill=st.nothing(),
)
angles = st.integers(0, 720).map(lambda halves: halves / 2)
stems = st.from_regex(r"(rock|granite|TS|岩石)[0-9]{0,3}", fullmatch=True)
gaps = st.sampled_from("_- ")
name_parts = st.sampled_from(["s", "ppl", "xpl", "frame", "0", "1", "2", "15", "30", "45deg", "5208", "10x"])


@contextlib.contextmanager
def scratch(name):
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, name)


@given(stems, gaps, st.sampled_from(list(LIGHTS)), angles, st.sampled_from(["deg", "°", " degrees"]))
def test_a_name_gives_back_its_light_and_angle(stem, gap, light, angle_deg, mark):
    name = parse_name(gap.join([stem, light, f"{angle_deg:g}{mark}"]))
    assert (name.light, name.angle_deg, "".join(name.words)) == (LIGHTS[light], angle_deg, stem)


@given(st.lists(st.none() | angles, min_size=1, max_size=8), st.sampled_from([",", ", ", " ", ";"]))
def test_typed_angles_read_back(entries, separator):
    text = separator.join("ppl" if angle is None else f"{angle:g}" for angle in entries)
    assert parse_roles(text) == [Role() if angle is None else Role("crossed", angle) for angle in entries]


@given(
    st.sets(st.lists(name_parts, min_size=1, max_size=3).map("_".join), min_size=1, max_size=6), st.booleans()
)
def test_every_file_is_in_exactly_one_sample_of_its_own_name(names, with_angles):
    with scratch("") as folder:
        for name in names:
            Image.new("1", (1, 1)).save(folder / f"{name}.png")
        try:
            samples = find_samples([folder], angles_deg="ppl,0,30" if with_angles else None)
        except EcpnError as error:
            assert with_angles and "fits no sample" in str(error)
            return
    assert sorted(path.stem for sample in samples for path in sample.files) == sorted(names)
    assert len({sample.name.lower() for sample in samples}) == len(samples)


@given(st.text() | st.text("0123456789.,e+- mupx/", max_size=10))
def test_any_text_is_parsed_or_refused_in_plain_words(text):
    assert parse_name(text).light in (None, "plane", "crossed")
    with contextlib.suppress(EcpnError):
        assert 0 < parse_length_mm(text) < np.inf
    with contextlib.suppress(EcpnError):
        assert all(np.isfinite(role.angle_deg or 0) for role in parse_roles(text))


@given(
    st.floats(1e-3, 1e4),
    st.sampled_from(["{:.4f}", "{:.5e}"]),
    st.sampled_from(".,"),
    st.sampled_from(list(UNITS_MM)),
    st.sampled_from(["{}{}", "{} {}", " {} {}/px ", "{}{} per pixel"]),
)
def test_a_length_reads_back(size, digits, point, unit, form):
    number = digits.format(size)
    text = form.format(number.replace(".", point), unit)
    assert parse_length_mm(text) == pytest.approx(float(number) * UNITS_MM[unit])


@given(
    st.dictionaries(stems, st.integers(1, 9999).map(lambda n: n / 100), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", "."), (";", ","), ("\t", ",")]),
    st.sampled_from(["", "Survey of 2024\n", "\ufeff", "\n\n"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
    st.sampled_from([str.lower, str.upper, str.title]),
)
def test_a_table_of_scales_reads_back_however_it_was_saved(sizes_mm, marks, title, newline, case):
    separator, point = marks
    rows = [(case("sample"), case("pixel_size_mm"))]
    rows += [(case(name), str(size).replace(".", point)) for name, size in sizes_mm.items()]
    with scratch("scales.csv") as path:
        path.write_bytes((title + newline.join(map(separator.join, rows))).encode())
        table = PixelSizes.parse(path)
    assert {name: table.scale_of(name).pixel_size_mm for name in sizes_mm} == sizes_mm


@pytest.mark.parametrize(("name", "write"), [("a.geojson", write_geojson), ("a.zip", write_rois)])
@given(labels=label_images, orientation=st.integers(1, 8))
def test_outlines_read_back_pixel_for_pixel(name, write, labels, orientation):
    with scratch(name) as path:
        write(path, trace_outlines(labels), Grid(shape=labels.shape, orientation=orientation))
        np.testing.assert_array_equal(read_labels(path), labels)


@given(label_images, st.floats(1e-3, 10), st.floats(0, 2 * np.pi), st.floats(-1e6, 1e6))
def test_map_outlines_read_back_under_any_turn_and_scale(labels, size_m, turn, east_m):
    cosine, sine = size_m * np.cos(turn), size_m * np.sin(turn)
    transform = (cosine, sine, east_m, sine, -cosine, 4e6)
    with scratch("a.geojson") as path:
        grid, table = (
            Grid(shape=labels.shape, world_transform=transform),
            {"label": np.unique(labels[labels > 0])},
        )
        write_map_geojson(path, trace_outlines(labels), grid, table)
        np.testing.assert_array_equal(read_labels(path), labels)


@given(label_images)
def test_a_label_image_reads_back(labels):
    with scratch("a.tif") as path:
        write_labels(path, labels)
        np.testing.assert_array_equal(read_labels(path), labels)


@given(label_images, st.integers(0, 143), st.sampled_from([0, 1, 3]))
def test_facts_follow_exactly_the_grains_that_an_edit_left_alone(labels, place, paint):
    before = np.unique(labels[labels > 0])
    facts = Facts.about(labels, {"was": before.astype(float), "text": before.astype(str)})
    edited = labels.copy()
    edited.flat[place % labels.size] = paint
    renumbered = np.where(edited > 0, 100_000 - edited, 0)
    expected = [
        next((old for old in before if np.array_equal(labels == old, renumbered == new)), np.nan)
        for new in np.unique(renumbered[renumbered > 0])
    ]
    columns = facts.columns_for(renumbered)
    np.testing.assert_array_equal(columns["was"], expected)
    assert columns["text"].tolist() == ["" if np.isnan(old) else str(old) for old in expected]
