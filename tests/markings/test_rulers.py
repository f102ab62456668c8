import contextlib

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.rulers import find_ruler
from scripts.check_rulers import CARDS, cover_of, px_per_cm_of
from scripts.drawn_rulers import DECOYS, STYLES, draw_decoy, draw_ruler, hide_partly, lay, photographed


@pytest.fixture(scope="module")
def ground():
    noise = np.random.default_rng(0).standard_normal((600, 700))
    grey = 110 + 350 * ndimage.gaussian_filter(noise, 3) + 8 * noise
    return (grey[..., np.newaxis] * (1, 0.9, 0.8)).clip(0, 255).astype(np.uint8)


def laid(photo, style, px_per_cm, degrees=25, *, count=12, centre=(350, 300), perspective=0):
    shrink = 1 if style == "hairline" else 4
    picture = draw_ruler(style, px_per_cm * shrink, count, np.random.default_rng(1))
    return lay(photo, picture, centre, degrees, shrink, perspective)


def shrunk_into(ground, grey, px_per_cm, degrees):
    """`grey` has 40 px a centimetre."""
    size = [round(side * px_per_cm / 10) for side in grey.shape[::-1]]
    picture = Image.fromarray(grey).resize(size, Image.Resampling.LANCZOS).convert("RGBA")
    return lay(ground[:200, :320], picture, (160, 100), degrees, 4).frame


def assert_refused_or_right(frame, px_per_cm):
    with contextlib.suppress(EcpnError):
        assert px_per_cm_of(find_ruler(frame, 10)) == pytest.approx(px_per_cm, rel=0.02)


@pytest.mark.parametrize("style", [style for style in STYLES if style != "transparent"])
def test_each_style_is_measured_and_outlined(ground, style):
    scene = laid(ground, style, 37, degrees=23 * STYLES.index(style))
    sighting = find_ruler(photographed(scene.frame, np.random.default_rng(2)), 10)
    assert px_per_cm_of(sighting) == pytest.approx(37, rel=0.01)
    covered, beside = cover_of(sighting, scene.body)
    assert covered > 0.9
    assert beside < 0.6


@pytest.mark.parametrize("degrees", [0, 45, 107])
@pytest.mark.parametrize("style", ["plain", "hairline", "blocks"])
def test_six_pixels_a_mark_are_enough(ground, style, degrees):
    frame = laid(ground[150:450, 200:500], style, 6.3, degrees, count=30, centre=(150, 150)).frame
    assert px_per_cm_of(find_ruler(frame, 10)) == pytest.approx(6.3, rel=0.01)


@pytest.mark.parametrize("style, first_px", [("ticks", 101), ("blocks", 100)])
def test_the_ends_lie_on_marks(ground, style, first_px):
    frame = ground.copy()
    frame[280:320, 90:510] = 240
    for left in range(100, 500, 20 if style == "ticks" else 40):
        frame[280:300, left : left + (2 if style == "ticks" else 20)] = 20
    sighting = find_ruler(frame, 10)
    for x, y in sighting.start, sighting.end:
        assert abs((x - first_px + 10) % 20 - 10) < 1.5
        assert 280 <= y <= 300
    assert sighting.length_mm >= 150


@pytest.mark.parametrize(
    "style, spacing_mm", [("school", 1), ("school", 5), ("halves", 5), ("two_sided", 25.4), ("folding", 10)]
)
def test_any_level_of_marks_may_be_named(ground, style, spacing_mm):
    frame = laid(ground, style, 50).frame
    assert px_per_cm_of(find_ruler(frame, spacing_mm)) == pytest.approx(50, rel=0.01)


@pytest.mark.parametrize("px_per_cm, spacing_mm", [(14, 1), (50, 25.4), (50, 20)])
def test_marks_that_do_not_show_are_not_guessed(ground, px_per_cm, spacing_mm):
    with pytest.raises(EcpnError, match="check the spacing"):
        find_ruler(laid(ground, "school", px_per_cm).frame, spacing_mm)


def test_stones_and_the_frame_may_hide_marks(ground):
    scene = laid(ground, "plain", 25, count=40, centre=(500, 300))
    frame = hide_partly(scene, ground, 30, np.random.default_rng(3)).frame
    assert px_per_cm_of(find_ruler(frame, 10)) == pytest.approx(25, rel=0.01)


def test_slight_perspective_gives_the_middle_and_much_is_refused(ground):
    slight, much = (laid(ground, "plain", 25, count=20, perspective=each).frame for each in (0.06, 0.3))
    assert px_per_cm_of(find_ruler(slight, 10)) == pytest.approx(25, rel=0.005)
    with pytest.raises(EcpnError, match="quadrat"):
        find_ruler(much, 10)


def test_two_rulers_must_agree(ground):
    first = laid(ground, "plain", 25, 10, centre=(350, 150))
    same, other = (laid(first.frame, "blocks", size, -15, centre=(350, 430)) for size in (25, 32))
    assert cover_of(find_ruler(same.frame, 10), first.body | same.body)[0] > 0.95
    with pytest.raises(EcpnError, match="two rulers"):
        find_ruler(other.frame, 10)


@pytest.mark.parametrize("kind", DECOYS)
def test_other_regular_things_are_no_rulers(ground, kind):
    picture = draw_decoy(kind, 50, np.random.default_rng(4))
    with pytest.raises(EcpnError):
        find_ruler(lay(ground, picture, (350, 300), 20, 2).frame, 10)


@pytest.mark.parametrize("coarse_cm, px_per_cm, degrees", [(2.54, 2.8, 0), (2.54, 4, 60), (5, 3.3, 25)])
def test_coarse_blocks_do_not_pass_for_centimetres_that_are_too_small(ground, coarse_cm, px_per_cm, degrees):
    card = np.full((120, 1280), 235, np.uint8)
    cm = np.arange(1200) / 40
    card[8:44, 40:-40] = np.where(cm % 2 < 1, 10, 235)
    card[76:112, 40:-40] = np.where(cm / coarse_cm % 2 < 1, 10, 235)
    assert_refused_or_right(shrunk_into(ground, card, px_per_cm, degrees), px_per_cm)


@pytest.mark.parametrize("px_per_cm", [2.5, 4])
def test_a_distant_staffs_blocks_do_not_pass_for_ticks(ground, px_per_cm):
    staff = np.full((200, 2800), 250, np.uint8)
    cm = np.arange(2800) / 40
    staff[:100, (cm % 2 < 1) & (cm % 20 >= 10)] = staff[100:, (cm % 2 < 1) & (cm % 20 < 10)] = 10
    staff[:28, (cm % 20 >= 10) & (cm % 10 < 5)] = staff[72:100, cm % 20 < 5] = 10
    assert_refused_or_right(shrunk_into(ground, staff, px_per_cm, 7), px_per_cm)


@pytest.mark.parametrize("period_px, degrees", [(14, 75), (18, 130)])
def test_a_boots_print_on_smooth_ground_is_no_ruler(ground, period_px, degrees):
    smooth = ground[:300, :300] // 8 + 130
    picture = draw_decoy("boot", 4 * period_px, np.random.default_rng(4))
    with pytest.raises(EcpnError):
        find_ruler(lay(smooth, picture, (150, 150), degrees, 4).frame, 10)


def test_a_few_hairlines_on_each_side_of_a_stone_are_one_row(ground):
    frame = ground[:200, :320].copy()
    frame[80:120, 45:296] = 245
    frame[80:105, 60:281:20] = 20
    frame[80:120, 156:185] = ground[:40, :29]
    sighting = find_ruler(frame, 10)
    assert px_per_cm_of(sighting) == pytest.approx(20, rel=0.01)
    assert sighting.length_mm == pytest.approx(110)


@pytest.mark.parametrize("shape", [(1, 1), (5, 900), (13, 13), (300, 400)])
def test_blank_and_tiny_frames_have_none(shape):
    with pytest.raises(EcpnError, match="no ruler was found"):
        find_ruler(np.full((*shape, 3), 128, np.uint8), 10)


def test_real_rock_has_none(crops):
    for path in sorted(crops.rglob("*.jpg")):
        with pytest.raises(EcpnError):
            find_ruler(np.asarray(Image.open(path).convert("RGB")), 10)


@pytest.mark.parametrize("name", CARDS)
@pytest.mark.parametrize("zoom, degrees", [(1, 0), (0.5, 33), (0.17, 0)])
def test_real_cards(real_data, name, zoom, degrees):
    photo = Image.open(real_data / name)
    small = photo.resize((round(photo.width * zoom), round(photo.height * zoom)), Image.Resampling.LANCZOS)
    frame = np.asarray(small.rotate(degrees, Image.Resampling.BICUBIC, expand=True))
    assert px_per_cm_of(find_ruler(frame, 10)) == pytest.approx(CARDS[name][0] * zoom, rel=0.01)
