import contextlib
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.bars import find_bar
from scripts.burning import (
    BLACK,
    LABELS,
    RED,
    STYLES,
    WHITE,
    YELLOW,
    Design,
    burn_bar,
    burn_caption,
    covered_by,
    with_data_strip,
)


@pytest.fixture(scope="module")
def photo(crops):
    """Neither black nor white anywhere, so that every ink shows."""
    return np.asarray(Image.open(crops / "labelled/images/creek.jpg")) // 2 + 60


def length_px(sighting):
    return np.hypot(*np.subtract(sighting.end, sighting.start))


@pytest.mark.parametrize(
    "design",
    [
        *(Design(style, backing="solid" if style == "ticks" else "none") for style in STYLES),
        *(Design("u", ink=ink, quality=60) for ink in (BLACK, RED, YELLOW)),
        *(Design(backing=backing, side="none") for backing in ("none", "solid", "translucent", "edged")),
        *(Design("beam", 240, side=side, backing="edged") for side in ("above", "below", "beside", "gap")),
        *(Design("beam", zoom=zoom, quality=85, backing="translucent") for zoom in (0.7, 1.3)),
        Design("line", is_underlined=True, backing="solid"),
        Design("beam", is_vertical=True, place=(0.03, 0.4)),
        Design(length_px=40, pen_px=1, font_px=14, place=(0.5, 0.5)),
    ],
    ids=lambda design: f"{design.style}-{design.side}-{design.backing}",
)
def test_a_bar_is_measured_and_outlined(photo, design):
    burnt = burn_bar(photo, design)
    sighting = find_bar(burnt.frame, 0.2)
    assert length_px(sighting) == pytest.approx(burnt.length_px + burnt.ticks_px / 2, abs=1)
    assert sighting.length_mm == 0.2
    covered = covered_by(sighting.outlines, burnt.drawn.shape)
    assert covered[burnt.drawn].mean() > 0.99
    assert covered.mean() < 0.1


def test_ends_are_a_solid_bars_edges_and_half_way_from_a_ticks_middle_to_its_edge(photo):
    solid, beam = photo.copy(), photo.copy()
    solid[400:408, 100:300] = 255
    beam[100:303, 50:53] = beam[100:103, 40:63] = beam[300:303, 40:63] = 255
    assert np.allclose(find_bar(solid, 1)[:2], [(100, 404), (300, 404)], atol=0.2)
    assert np.allclose(find_bar(beam, 1)[:2], [(51.5, 100.75), (51.5, 302.25)], atol=0.2)


def test_a_long_bar_in_a_large_frame(photo):
    burnt = burn_bar(np.tile(photo, (4, 4, 1)), Design("subticks", 1500, pen_px=6, font_px=70))
    assert length_px(find_bar(burnt.frame, 0.2)) == pytest.approx(1503, abs=1)


def test_the_bar_of_a_data_strip(photo):
    burnt = with_data_strip(photo, Design("ticks", 120, side="below", font_px=16))
    assert length_px(find_bar(burnt.frame, 0.2)) == pytest.approx(120, abs=0.5)


def test_rock_shows_no_bar(crops):
    for path in sorted(crops.rglob("*.jpg")):
        assert find_bar(np.asarray(Image.open(path).convert("RGB")), 1) is None, path


@pytest.mark.parametrize("backing", ["solid", "translucent", "edged"])
def test_the_box_of_a_caption_is_no_bar(photo, backing):
    assert find_bar(burn_caption(photo, Design(label="Sample 12-B", backing=backing)).frame, 1) is None


def test_a_box_with_round_corners_is_not_taken_for_the_bar(photo):
    picture = Image.fromarray(photo)
    ImageDraw.Draw(picture).rounded_rectangle((200, 200, 440, 300), 12, BLACK, WHITE, 2)
    burnt = burn_bar(np.asarray(picture), Design(place=(0.5, 0.49)))
    assert length_px(find_bar(burnt.frame, 0.2)) == pytest.approx(160, abs=0.5)


def test_two_different_bars_are_refused(photo):
    frame = burn_bar(burn_bar(photo, Design()).frame, Design(length_px=110, place=(0.05, 0.05))).frame
    with pytest.raises(EcpnError, match="110 and 160 px"):
        find_bar(frame, 0.2)


def test_a_cut_bar_is_refused(photo):
    with pytest.raises(EcpnError, match="cut by"):
        find_bar(burn_bar(photo, Design()).frame[:, :-55], 0.2)


def test_a_cut_bar_of_black_and_white_parts_is_refused(photo):
    with pytest.raises(EcpnError):
        find_bar(burn_bar(photo, Design("alternating")).frame[:, :-55], 0.2)


def test_a_bar_that_ends_in_a_grain_of_its_colour_is_refused(photo):
    frame = photo.copy()
    frame[400:406, 100:300] = frame[380:430, 280:325] = 255
    with pytest.raises(EcpnError, match="an end"):
        find_bar(frame, 0.2)


def test_black_parts_on_a_black_ground_are_not_guessed(photo):
    with pytest.raises(EcpnError):
        find_bar(burn_bar(np.zeros_like(photo), Design("alternating")).frame, 0.2)


def test_a_length_without_a_bar_is_refused(photo):
    with pytest.raises(EcpnError, match="no scale bar was found"):
        find_bar(burn_caption(photo, Design(backing="solid")).frame, 0.2)


@pytest.mark.parametrize(
    ("label", "length_mm", "other_mm"),
    [
        ("500 µm", 0.5, 0.2),
        ("1 mm", 1, 0.2),
        ("0,2 mm", 0.2, 0.25),
        ("20 µm", 0.02, 0.2),
        ("2.5 mm", 2.5, 25),
    ],
)
def test_the_label_must_not_contradict_the_length(photo, label, length_mm, other_mm):
    frame = burn_bar(photo, Design(label=label, backing="solid", font_px=30)).frame
    assert find_bar(frame, length_mm)
    with pytest.raises(EcpnError, match="label reads as"):
        find_bar(frame, other_mm)


def test_a_label_in_inches_or_too_small_to_read_contradicts_nothing(photo):
    design = Design(backing="solid")
    assert find_bar(burn_bar(photo, replace(design, label="0.01 in")).frame, 0.254)
    assert find_bar(burn_bar(photo, replace(design, label="500 µm", font_px=9)).frame, 0.2)


@pytest.mark.parametrize("font_px", [16, 20, 28])
@pytest.mark.parametrize("ink", [WHITE, BLACK])
def test_a_label_on_speckled_rock_is_read(photo, ink, font_px):
    specks = ndimage.gaussian_filter(np.random.default_rng(0).normal(0, 90, photo.shape[:2]), 1)
    rock = np.clip(photo + specks[..., None], 0, 255).astype(np.uint8)
    frame = burn_bar(rock, Design(label="500 µm", ink=ink, font_px=font_px, quality=90)).frame
    assert find_bar(frame, 0.5)
    with pytest.raises(EcpnError, match="label reads as"):
        find_bar(frame, 0.2)


@pytest.mark.parametrize(
    ("design", "is_read"), [(Design(), True), (Design(side="none"), False), (Design(label="0.01 in"), False)]
)
def test_a_sighting_tells_whether_a_label_confirmed_it(photo, design, is_read):
    assert find_bar(burn_bar(photo, design).frame, LABELS[design.label]).is_label_read is is_read


def annotated(photo, kind, words, y):
    picture = Image.fromarray(photo)
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(20)
    draw.line((150, y, 290, y), YELLOW, 3)
    if kind == "arrow":
        draw.polygon([(305, y), (285, y - 9), (285, y + 9)], YELLOW)
    if kind == "barbs":
        draw.line([(275, y - 10), (290, y), (275, y + 10)], YELLOW, 3)
    if kind == "measure":
        for x in (150, 290):
            draw.line((x, y - 7, x, y + 7), YELLOW, 3)
        draw.text((220, y - 10), words, YELLOW, font, "mb")
    else:
        draw.text((142, y), words, YELLOW, font, "rm")
    return np.asarray(picture)


@pytest.mark.parametrize("y", [45, 220], ids=["by the edge", "in the middle"])
@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("arrow", "Qz"),
        ("arrow", ""),
        ("barbs", ""),
        ("leader", "Kfs"),
        ("measure", "L = 320.41 um"),
        ("measure", "L = 40 um"),
        ("measure", "1.46 mm"),
    ],
)
def test_an_annotation_is_no_bar_and_hides_none(photo, kind, words, y):
    frame = annotated(photo, kind, words, y)
    with contextlib.suppress(EcpnError):
        assert find_bar(frame, 0.2) is None
    for side in ("above", "none"):
        sighting = find_bar(burn_bar(frame, Design(side=side)).frame, 0.2)
        assert length_px(sighting) == pytest.approx(160, abs=1)


def test_the_margin_of_a_small_box_is_no_bar(photo):
    frame = photo // 3
    frame[439:442, 100:151] = frame[418:442, 100:103] = frame[418:442, 148:151] = 255
    assert find_bar(frame, 0.2) is None


def test_dark_rock_does_not_lengthen_a_chequered_bar(photo):
    burnt = burn_bar(photo, Design("chequered", 171, 4, side="none", ink=BLACK))
    rows, columns = np.nonzero(burnt.drawn)
    frame = burnt.frame.copy()
    frame[rows.min() : rows.min() + 10, columns.min() - 4 : columns.min()] = 0
    with contextlib.suppress(EcpnError):
        assert length_px(find_bar(frame, 0.2)) == pytest.approx(173, abs=1)


def test_the_bars_of_the_sandstones(real_data):
    """Their ticks are 262 px apart between their centres, and 265 px over their outer edges."""
    for path in sorted(real_data.glob("sandstone/val/images/*/*.jpg")):
        sighting = find_bar(np.asarray(Image.open(path)), 0.2)
        if path.stem == "xpl" and path.parent.name in ("field_4a", "field_7a", "field_10a"):
            assert [length_px(sighting)] * 2 == pytest.approx([262, 265], rel=0.01)
        else:
            assert sighting is None
