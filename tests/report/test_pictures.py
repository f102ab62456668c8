"""The overlay, the previews and the figure for a paper."""

import csv
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageColor

from ecpn_jax.drawing import keys, paper, pictures
from ecpn_jax.drawing.polygons import Polygons
from ecpn_jax.drawing.scale_bars import length_in_words
from ecpn_jax.grains.outlines import trace_outlines
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.scale import Gauge


def drawn_in(record, colour):
    outlines = Image.open(pictures.find_previews(record.folder)[0][1]).convert("RGBA")
    return (np.asarray(outlines) == ImageColor.getcolor(colour, "RGBA")).all(axis=-1)


def figure_of(record):
    root = ElementTree.parse(record.folder / "figure.svg").getroot()
    return root, {part.get("id"): part for part in root}


@pytest.mark.parametrize("weighting", ["area", "number", "grid"])
@pytest.mark.parametrize("edge_rule", ["weighted", "include", "exclude"])
def test_colours_show_the_weights_behind_the_headline(store, field, edge_rule, weighting):
    record = store("a", field, conventions={"edge_rule": edge_rule, "weighting": weighting})
    with (record.folder / "grains.csv").open() as file:
        used = {int(row["label"]) for row in csv.DictReader(file) if float(row[f"weight_by_{weighting}"])}
    is_block_used = edge_rule == "include" or (edge_rule == "weighted" and weighting != "number")
    assert used == {2, 3, 4} | ({1} if is_block_used else set())
    assert set(field[drawn_in(record, keys.COUNTED)]) == used
    assert set(field[drawn_in(record, keys.LEFT_OUT)]) == {1, 2, 3, 4, 5} - used
    _, parts = figure_of(record)
    assert {path.get("id") for path in parts["counted"]} == {f"grain-{label}" for label in used}
    assert bool(re.search(r"\bcut (by|and)", " ".join(parts["key"].itertext()))) == (edge_rule != "include")
    assert record.summary["grains_used"] == len(used)


def test_the_mask_is_drawn_over_the_picture_and_not_into_it(store, field):
    record = store("a", field, mask=np.indices(field.shape)[0] < 250)
    overlay = np.asarray(Image.open(record.folder / "overlay.jpg").convert("L"))
    assert overlay[255:].mean() < 110 and overlay[255:].std() > 15
    assert overlay[210:245, 200:] == pytest.approx(128, abs=3)
    assert np.asarray(Image.open(pictures.find_previews(record.folder)[0][0])) == pytest.approx(128, abs=1)
    assert len(figure_of(record)[1]["mask"]) == 1


def test_the_gauge_has_ticks_at_its_ends_and_the_bar_keeps_off_it(store, field):
    record = store("a", field, pixel_size_mm=0.002, gauge=Gauge((20, 285), (120, 285), 0.2))
    assert np.flatnonzero(drawn_in(record, keys.GAUGE)[285]).tolist() == [20, 120]
    overlay = np.asarray(Image.open(record.folder / "overlay.jpg"))
    assert overlay[6, 7].min() > 240 > overlay[293, 7].min()


@pytest.mark.parametrize(
    ("length_mm", "words"),
    [(5e-4, "500 nm"), (0.2, "200 µm"), (1, "1 mm"), (50, "5 cm"), (123.4, "12.34 cm"), (2e4, "20 m")],
)
def test_lengths_are_in_a_fitting_unit(length_mm, words):
    assert length_in_words(length_mm) == words


@pytest.mark.parametrize(("zoom", "width_mm"), [(1, 85), (3, 170)])
def test_the_figure_has_a_print_size_and_a_true_bar_below_the_picture(store, field, zoom, width_mm):
    root, parts = figure_of(store("a", field.repeat(zoom, 0).repeat(zoom, 1), pixel_size_mm=0.003 / zoom))
    assert float(root.get("width").removesuffix("mm")) == pytest.approx(width_mm, abs=0.2)
    (bar, words), picture = parts["scale-bar"], parts["picture"]
    assert words.text == "200 µm"
    assert 1.2 * float(bar.get("width")) / float(picture.get("width")) == pytest.approx(0.2, rel=1e-3)
    assert float(bar.get("y")) > float(picture.get("height"))
    start, moves = re.fullmatch("M(.*)l(.*)z", parts["counted"][1].get("d")).groups()
    points = np.array(f"{start} {moves}".split(), float).reshape(-1, 2).cumsum(axis=0)
    points *= 0.05 * 400 / float(picture.get("width"))
    assert np.hypot(*(points - (220.5, 60.5)).T) == pytest.approx(40, abs=0.75)


def test_a_quadrats_sides_are_labelled_in_place_of_a_bar(store, field):
    quadrat = Quadrat(((60, 20), (370, 20), (390, 280), (20, 280)), 500, 400)
    _, parts = figure_of(store("a", field, pixel_size_mm=quadrat.pixel_size_mm, quadrat=quadrat))
    assert "scale-bar" not in parts
    assert list(parts["quadrat"].itertext()) == ["50 cm", "40 cm"] * 2


def test_too_many_outlines_for_an_editor_become_a_picture(store, field, monkeypatch):
    monkeypatch.setattr(paper, "_MOST_RINGS", 4)
    assert set(figure_of(store("a", field))[1]) == {"picture", "outlines", "scale-bar", "key"}


def test_smoothing_keeps_corners_and_holes():
    labels = np.pad(np.pad(np.zeros((20, 20), np.int32), 20, constant_values=7), 5)
    polygons = Polygons.smoothed(trace_outlines(labels)).simplified(within_px=0.45)
    assert polygons.label.tolist() == [7, 7]
    rings = (polygons.points[start:stop].T for start, stop in polygons.spans())
    areas = [abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in rings]
    assert areas == pytest.approx([3600, 400], rel=0.02)
