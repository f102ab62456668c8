import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from ecpn_jax import strips
from ecpn_jax.pores.finding import find_epoxy
from ecpn_jax.simulation import simulate
from ecpn_jax.stack import Stack
from scripts import check_porosity
from scripts.check_porosity import picture, porosity_percent, section
from scripts.recolouring import (
    BLUE_STONES,
    CAMERAS,
    DARK_GRAINS,
    ON_PHOTOS,
    with_dark_grains,
    with_gypsum_plate,
)

CLEAR, BLUE = (230, 225, 215), (50, 130, 200)
Y, X = np.mgrid[:300, :300]
# Between touching discs on a square grid lies 1 - pi / 4 of the area.
GAPS = np.hypot(Y % 60 - 29.5, X % 60 - 29.5) > 30
DISCS = np.hypot(Y % 100 - 49.5, X % 100 - 49.5) < 20


def painted(where, colour=BLUE, ground=CLEAR):
    return np.where(where[..., None], colour, ground).astype(np.uint8)


def dark_in(where):
    return painted(where, (8, 8, 8), (180, 180, 180))


def pores_of(stack, labels=None):
    epoxy = find_epoxy(stack, labels)
    return epoxy and epoxy.pores


@pytest.fixture(scope="module")
def sandstone(crops):
    return section(crops / "sections/sandstone")


@pytest.mark.parametrize(
    ("dye", "clear"),
    [
        (BLUE, CLEAR),
        ((15, 45, 190), CLEAR),
        ((160, 190, 205), CLEAR),
        ((55, 155, 110), (250, 225, 130)),
        ((20, 70, 125), (105, 125, 150)),
    ],
    ids=["blue", "royal blue", "faded", "yellow lamp", "dim and bluish lamp"],
)
def test_the_gaps_between_discs_are_pores(dye, clear):
    pores = pores_of(Stack(painted(GAPS, dye, clear)))
    assert np.array_equal(pores, GAPS)
    assert pores.mean() == pytest.approx(1 - np.pi / 4, abs=0.005)


@pytest.mark.parametrize("seed", range(4))
def test_simulated_pores_are_found(seed):
    made = simulate(seed, shape=(256, 256), rock="quartz_sandstone", grain_size_px=40, angles_deg=(0, 45))
    pores = pores_of(made.stack)
    if made.dyed:
        assert np.mean(pores != made.pores) < 0.08
    else:
        assert pores is None


def test_a_tight_rock_gets_its_one_percent():
    few = GAPS & (abs(Y - 120) < 30) & (abs(X - 120) < 30)
    assert 0.005 < few.mean() < 0.01
    assert np.array_equal(pores_of(Stack(painted(few), (dark_in(few),))), few)


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_camera_changes_little(sandstone, camera):
    changed = porosity_percent(sandstone.map(CAMERAS[camera]))
    assert changed == pytest.approx(porosity_percent(sandstone), abs=3)


def test_dark_grains_in_a_mount_need_no_crossed_frames(crops):
    plane, *crossed = map(picture, sorted((crops / "sections/loose_sand").iterdir()))
    plainly_blue = 100 * np.mean(plane[..., 2] > plane[..., 0] + 100.0)
    for stack in (Stack(plane), Stack(plane, tuple(crossed))):
        assert porosity_percent(stack) == pytest.approx(plainly_blue, abs=4)


def test_crossed_polars_show_no_pores(crops, sandstone):
    assert pores_of(Stack(crossed=sandstone.crossed)) is None
    for path in crops.glob("sections/*/*[xX][pP][lL]*"):
        assert pores_of(Stack(picture(path))) is None
    grains = Y // 60 * 5 + X // 60 + 1
    tinted = with_gypsum_plate(dark_in(GAPS), grains, np.random.default_rng(0))
    assert pores_of(Stack(tinted)) is None


@pytest.mark.parametrize("name", ["beach", "creek", "river", "powder"])
def test_nothing_in_a_photo_is_a_pore(crops, name):
    photo = picture(crops / f"labelled/images/{name}.jpg")
    labels = np.asarray(Image.open(crops / f"labelled/labels/{name}.png"))
    rng = np.random.default_rng(0)
    changed = {name: camera(photo) for name, camera in CAMERAS.items() if name != "halved"}
    changed |= {name: decoy(photo, labels, rng) for name, decoy in (ON_PHOTOS | BLUE_STONES).items()}
    for known in (None, labels):
        assert [name for name, frame in changed.items() if pores_of(Stack(frame), known) is not None] == []


@pytest.mark.parametrize("shading", [0, 0.3])
def test_blue_pebbles_in_clumps_are_no_pores_even_without_outlines(shading):
    centres = np.random.default_rng(0).uniform(0, 300, (70, 2))
    reach = np.min([np.hypot(Y - y, X - x) for y, x in centres], axis=0) / 15
    plane = np.where(reach[..., None] < 1, BLUE * (1 - shading * reach[..., None] ** 2), CLEAR)
    assert pores_of(Stack(plane.astype(np.uint8))) is None


def test_blue_that_fills_outlined_grains_is_no_dye():
    stack, shards = Stack(painted(GAPS)), ndimage.label(GAPS)[0]
    assert pores_of(stack, shards) is None
    assert pores_of(stack, shards * (shards % 3 > 0)) is None
    for labels in (0 * shards, 0 * shards - 1, 0 * shards + 2**30, ~GAPS * (Y // 60 * 5 + X // 60 + 1)):
        assert np.array_equal(pores_of(stack, labels), GAPS)


@pytest.mark.parametrize(
    ("colour", "crossed_level", "is_pore"),
    [(BLUE, 8, True), (BLUE, 90, False), ((60, 100, 200), None, False), ((25, 65, 105), None, False)],
    ids=["mould", "dimly lit", "another hue", "duller"],
)
def test_an_outlined_blue_grain_is_a_pore_only_if_it_looks_like_the_dye(colour, crossed_level, is_pore):
    grain = np.hypot(Y - 150, X - 150) < 25
    plane, crossed = painted(GAPS), dark_in(GAPS)
    plane[grain], crossed[grain] = colour, crossed_level or 0
    pores = pores_of(Stack(plane, (crossed,) if crossed_level else ()), grain.astype(np.int32))
    assert np.array_equal(pores, GAPS | (grain & is_pore))


@pytest.mark.parametrize(
    "grains", [(110, 90, 60), (100, 100, 95), (150, 70, 50)], ids=["brown", "grey", "red"]
)
def test_no_grain_need_be_clear(grains):
    plane = painted(GAPS, ground=grains)
    for stack in (Stack(plane), Stack(plane, (dark_in(GAPS),))):
        assert np.array_equal(pores_of(stack), GAPS)


def test_thin_dye_is_not_taken_for_clear_grains_beside_dark_ones():
    plane = painted(GAPS, (100, 160, 200), (100, 80, 50))
    plane[GAPS & (Y % 20 < 7)] = (130, 150, 140)
    assert np.array_equal(pores_of(Stack(plane, (dark_in(GAPS),))), GAPS)


@pytest.mark.parametrize("look", DARK_GRAINS)
def test_darkening_real_grains_changes_little(sandstone, look):
    pores = pores_of(sandstone)
    plane = with_dark_grains(sandstone.plane, ~pores, DARK_GRAINS[look])
    assert porosity_percent(Stack(plane, sandstone.crossed)) == pytest.approx(100 * pores.mean(), abs=3)


def test_pale_cement_among_red_grains_is_no_dye():
    assert pores_of(Stack(painted(GAPS, (190, 200, 215), (200, 110, 70)), (dark_in(GAPS),))) is None


@pytest.mark.parametrize("waviness", [0, 6])
def test_one_fracture_is_enough(waviness):
    fracture = np.abs(Y - 0.3 * X - 80 + waviness * np.sin(X / 15)) < 5
    assert np.array_equal(pores_of(Stack(painted(fracture))), fracture)
    assert pores_of(Stack(painted(fracture & (X < 140)))) is None  # as long as a pen


@pytest.mark.parametrize("large", [np.hypot(Y - 150, X - 150) < 55, DISCS], ids=["a vug", "moulds"])
def test_round_pores_count_among_small_ones(large):
    pores = large | (np.hypot(Y % 20 - 9.5, X % 20 - 9.5) > 11.5)
    assert np.array_equal(pores_of(Stack(painted(pores))), pores)
    largest = ndimage.label(large)[0] == 1
    assert np.array_equal(pores_of(Stack(painted(pores)), largest.astype(np.int32)), pores)


def test_a_noisy_grey_surround_is_no_pore():
    field, plane = np.hypot(Y - 150, X - 150) < 150, painted(GAPS, (100, 165, 160), (250, 220, 150))
    plane[~field] = np.random.default_rng(0).normal(80, 2, plane[~field].shape)
    assert np.mean(pores_of(Stack(plane)) != GAPS & field) < 0.001


def test_round_blue_patches_are_pores_only_if_dark_between_crossed_polars():
    plane = painted(DISCS)
    assert pores_of(Stack(plane)) is None
    assert np.array_equal(pores_of(Stack(plane, (dark_in(DISCS),))), DISCS)
    assert np.array_equal(pores_of(Stack(plane, (dark_in(DISCS),)), ndimage.label(DISCS)[0]), DISCS)
    assert pores_of(Stack(plane, (dark_in(DISCS), dark_in(~DISCS)))) is None


def test_a_blue_mineral_among_pores_is_left_out():
    mineral = np.hypot(Y - 150, X - 150) < 25
    assert np.array_equal(pores_of(Stack(painted(GAPS | mineral), (dark_in(GAPS),))), GAPS)


def test_a_frame_with_a_gypsum_plate_is_ignored():
    tinted = painted(X % 120 < 60, (210, 70, 180), (230, 200, 90))
    assert np.array_equal(pores_of(Stack(painted(GAPS), (dark_in(GAPS), tinted))), GAPS)


@pytest.mark.parametrize("colour", [(80, 150, 70), (150, 195, 150), (150, 135, 200), (70, 100, 105)])
def test_green_violet_and_dull_cements_are_no_pores(colour):
    assert pores_of(Stack(painted(GAPS, colour), (dark_in(GAPS),))) is None


def test_the_mask_decides_but_the_whole_frame_is_marked():
    left = X < 180
    assert np.array_equal(pores_of(Stack(painted(GAPS), mask=left)), GAPS)
    assert pores_of(Stack(painted(GAPS & ~left), mask=left)) is None
    assert pores_of(Stack(painted(GAPS), mask=np.zeros_like(left))) is None


@pytest.mark.parametrize("layout", ["one side", "all round", "all round, on bare glass"])
def test_epoxy_beside_the_rock_is_no_pore(sandstone, layout):
    rock, pores = sandstone.plane, pores_of(Stack(sandstone.plane))
    widths = ((0, 0), (80, 0)) if layout == "one side" else ((50, 50), (50, 50))
    beside = np.pad(np.zeros_like(pores), widths, constant_values=True)
    plane = np.pad(rock, (*widths, (0, 0)))
    plane[beside] = np.median(rock[pores], axis=0)
    if "glass" in layout:
        plane[:25] = plane[-25:] = plane[:, :25] = plane[:, -25:] = np.quantile(rock, 0.97, axis=(0, 1))
    epoxy = find_epoxy(Stack(plane))
    assert np.mean(epoxy.margin != beside) < 0.03
    assert not epoxy.pores[epoxy.margin].any()
    assert porosity_percent(Stack(plane)) == pytest.approx(100 * pores.mean(), abs=2)
    assert find_epoxy(sandstone).margin is None


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (13, 13), (64, 64)])
@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), BLUE])
def test_a_blank_frame_has_no_pores(shape, colour):
    assert pores_of(Stack(painted(np.ones(shape, bool), colour))) is None


def test_a_large_frame_goes_by_strips(monkeypatch):
    monkeypatch.setattr(strips, "_STRIP_PIXELS", 1 << 16)
    stack = Stack(painted(GAPS), (dark_in(GAPS),))
    assert pores_of(stack) is not None  # makes the late imports
    large = stack.map(lambda frame: frame.repeat(8, axis=0).repeat(8, axis=1))
    tracemalloc.start()
    pores = find_epoxy(large).pores
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(pores[::8, ::8], GAPS)
    assert peak < 3 * pores.size


def test_a_photo_needs_no_scipy(crops):
    code = (
        "import sys, numpy, PIL.Image; from ecpn_jax.pores.finding import Stack, find_epoxy;"
        "photo = numpy.asarray(PIL.Image.open(sys.argv[1]));"
        "assert find_epoxy(Stack(photo), photo[..., 0] // 9) is None;"
        "assert 'scipy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, crops / "labelled/images/river.jpg"], check=True)


def test_porosity_is_near_that_of_labelled_pores(real_data):
    errors = check_porosity.errors_points(check_porosity.labelled(real_data))
    assert len(errors) == 9
    assert np.abs(errors).mean() < 1.5


def test_real_gravel_troctolite_and_stained_carbonate_have_no_pores(real_data):
    paths = check_porosity.found(real_data, "gravel/*/images/*", "*/troctolite/*", "*/single_grains/*/ppl*")
    assert paths
    assert [path for path in paths if find_epoxy(Stack(picture(path))) is not None] == []
