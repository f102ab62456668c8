import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from PIL import Image

from ecpn_jax import strips
from ecpn_jax.pores.finding import find_epoxy
from ecpn_jax.simulation import simulate
from ecpn_jax.stack import Stack
from scripts import check_porosity
from scripts.check_porosity import picture, porosity_percent, section
from scripts.recolouring import CAMERAS, ON_PHOTOS, with_gypsum_plate

CLEAR, BLUE = (230, 225, 215), (50, 130, 200)
Y, X = np.mgrid[:300, :300]
# Between touching discs on a square grid lies 1 - pi / 4 of the area.
GAPS = np.hypot(Y % 60 - 29.5, X % 60 - 29.5) > 30
DISCS = np.hypot(Y % 100 - 49.5, X % 100 - 49.5) < 20


def painted(where, colour=BLUE, ground=CLEAR):
    return np.where(where[..., None], colour, ground).astype(np.uint8)


def dark_in(where):
    return painted(where, (8, 8, 8), (180, 180, 180))


def pores_of(stack):
    epoxy = find_epoxy(stack)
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
    changed = {name: camera(photo) for name, camera in CAMERAS.items()}
    changed |= {name: decoy(photo, labels, rng) for name, decoy in ON_PHOTOS.items()}
    assert [name for name, frame in changed.items() if pores_of(Stack(frame)) is not None] == []


def test_round_blue_patches_are_pores_only_if_dark_between_crossed_polars():
    plane = painted(DISCS)
    assert pores_of(Stack(plane)) is None
    assert np.array_equal(pores_of(Stack(plane, (dark_in(DISCS),))), DISCS)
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
        "assert find_epoxy(Stack(numpy.asarray(PIL.Image.open(sys.argv[1])))) is None;"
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
