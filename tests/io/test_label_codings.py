"""The same grains, stored in the many ways that people and programs store them."""

import subprocess
import sys

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.segmentation import find_boundaries, relabel_sequential

from ecpn_jax import EcpnError
from ecpn_jax.io.masks import read_truth
from ecpn_jax.simulation import fabric

Y, X = np.mgrid[:120, :150]
CELLS = Y // 30 * 5 + X // 30 + 1
FROM_CENTRE = np.hypot(Y % 30 - 15, X % 30 - 15)
DISCS = (FROM_CENTRE < 11) * CELLS
WHITE, BLACK, RED, BLUE = (255, 255, 255), (0, 0, 0), (255, 0, 0), (0, 0, 90)


@pytest.fixture
def read(tmp_path):
    def read(values, kind="auto", dtype="u1"):
        values = np.asarray(values).astype(dtype)
        path = tmp_path / ("a.png" if dtype == "u1" else "a.tif")
        Image.fromarray(values).save(path) if dtype == "u1" else tifffile.imwrite(path, values)
        return read_truth(path, kind)

    return read


@pytest.fixture(scope="module")
def gravel(crops):
    return relabel_sequential(np.asarray(Image.open(crops / "labelled/labels/river.png")).astype(int))[0]


def areas(labels):
    return sorted(np.unique(labels[labels > 0], return_counts=True)[1])


def d50_and_d95(labels):
    total = np.cumsum(areas(labels))
    return np.sqrt(areas(labels))[np.searchsorted(total, np.array([0.5, 0.95]) * total[-1])]


def apart(labels):
    return (labels > 0) & ~find_boundaries(labels, mode="inner")


@pytest.mark.parametrize(
    ("background", "grain", "outline"),
    [
        (0, 127, 255),
        (0, 128, 255),
        (0, 1, 255),
        (0, 255, 128),
        (0, 2, 1),
        (1, 2, 3),
        (255, 0, 128),
        (255, 128, 0),
        (BLACK, BLUE, RED),
        (BLACK, WHITE, RED),
        (WHITE, RED, BLACK),
        (BLUE, RED, WHITE),
    ],
)
def test_outlines_in_any_coding(read, gravel, background, grain, outline):
    plain = np.where(find_boundaries(gravel), 2, gravel > 0)
    found = read(np.array([background, grain, outline])[plain])
    assert (found.labels == read(plain).labels).all()
    assert (found.labels == read(np.array([background, grain, outline])[plain], found.kind).labels).all()
    assert d50_and_d95(found.labels) == pytest.approx(d50_and_d95(gravel), rel=0.03)


def test_outlines_only_where_grains_touch(read):
    pairs = (np.hypot(Y % 30 - 15, abs(X % 50 - 24.5) - 9) < 11) * 255
    found = read(np.where((abs(X % 50 - 24.5) < 1) & (pairs > 0), 128, pairs))
    assert (found.kind, found.labels.max()) == ("outlined", 24)


@pytest.mark.parametrize(("background", "grain"), [(255, 0), (1, 0), (1, 2), (2, 1), (BLUE, WHITE)])
def test_the_background_is_known_by_its_shape(read, gravel, background, grain):
    assert (read(np.array([background, grain])[1 * apart(gravel)]).labels == read(apart(gravel)).labels).all()


def test_soft_black_grains_on_white(read):
    found = read(255 - ndimage.gaussian_filter(255.0 * (DISCS > 0), 0.6).round())
    assert found.kind == "soft-on-white"
    assert areas(found.labels) == pytest.approx(areas(DISCS), rel=0.03)


@pytest.mark.parametrize(
    "grains",
    [FROM_CENTRE < 16, np.hypot(Y - 60, X - 75) < 85, (abs(Y - 60) < 52) & (abs(X - 75) < 68)],
    ids=["touching", "one that fills the frame", "a slab"],
)
def test_grains_may_touch_or_fill_the_frame_in_either_tone(read, grains):
    assert ((read(255 * grains).labels > 0) == grains).all()
    assert ((read(255 * ~grains, "classes-on-white").labels > 0) == grains).all()


def test_black_grains_that_touch(read, gravel):
    assert ((read(255 * (gravel == 0)).labels > 0) == (gravel > 0)).all()


def test_white_grains_in_a_tight_mass_stay_the_grains(read):
    tight = fabric(0, shape=(400, 400), rock="quartz_sandstone", grain_size_px=40) > 0
    assert ((read(255 * tight).labels > 0) == tight).all()


def test_tones_that_could_each_be_the_grains_are_refused(read):
    maze = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(600, 600)), 6) > -0.004
    with pytest.raises(EcpnError, match=r"a\.png: .* 255 .* --kind classes or --kind classes-on-white"):
        read(255 * maze)
    assert ((read(255 * maze, "classes").labels > 0) == maze).all()


@pytest.mark.parametrize("drawn", [find_boundaries(CELLS), DISCS > 0], ids=["lines", "grains"])
def test_black_paint_on_transparency(read, drawn):
    found = read(np.dstack([0 * X, 0 * X, 0 * X, 255 * drawn]))
    assert found.labels.max() == 20
    assert (found.labels == read(255 * drawn).labels).all()


def test_black_is_a_colour_on_transparency_unless_it_lies_round_the_grains(read):
    colours = [(DISCS - 1) * 9, (DISCS - 1) * 5, DISCS - 1]
    assert areas(read(np.dstack([*colours, 255 * (DISCS > 0)])).labels) == areas(DISCS)
    assert areas(read(np.dstack([255 * (DISCS > 0), 255 * (X > 2)])).labels) == areas(DISCS)


@pytest.mark.parametrize("among", ["background", "other grains"])
def test_a_large_grain_may_be_number_255(read, among):
    labels = np.pad(DISCS if among == "background" else CELLS, ((0, 0), (0, 200)), mode="edge")
    y, x = np.indices(labels.shape)
    labels[np.hypot(y - 60, (x - 250) / 1.6) < 56] = 255
    assert (read(labels).labels == labels).all()


@pytest.mark.parametrize(("white", "dtype"), [(255, "u1"), (65535, "u2"), (2**32 - 1, "u4")])
@pytest.mark.parametrize("first", [0, 1])
def test_instances_on_white(read, gravel, white, dtype, first):
    found = read(np.where(gravel > 0, gravel - 1 + first, white), dtype=dtype)
    assert (found.kind, areas(found.labels)) == ("instances-on-white", areas(gravel))


@pytest.mark.parametrize(("background", "first"), [(WHITE, BLACK), (BLUE, RED), (BLUE, WHITE)])
def test_coloured_grains_on_any_background(read, background, first):
    palette = np.array([background, first, *((n * 9, 200, n) for n in range(19))])
    assert areas(read(palette[DISCS]).labels) == areas(DISCS)


@pytest.mark.parametrize("radius", [5, 11])
@pytest.mark.parametrize("is_dark", [False, True])
def test_rings_round_loose_grains(read, radius, is_dark):
    discs = (radius > FROM_CENTRE) * CELLS
    found = read(255 * (find_boundaries(discs) != is_dark))
    assert (found.kind, found.labels.max()) == ("rings", 20)
    assert areas(found.labels) == pytest.approx(areas(discs), rel=0.15)


def test_rings_round_real_gravel(read, gravel):
    found = read(255 * find_boundaries(gravel)).labels
    assert d50_and_d95(found) == pytest.approx(d50_and_d95(gravel), rel=0.05)


def geotiff(path, values, **options):
    height, width = values.shape
    place = {"crs": "EPSG:32632", "transform": rasterio.Affine(0.001, 0, 5e5, 0, -0.001, 5e6)}
    file = rasterio.open(path, "w", "GTiff", width, height, 1, dtype=values.dtype, **place, **options)
    file.write(values, 1)
    return file


@pytest.mark.parametrize(
    ("no_data", "dtype"),
    [(65535, "u2"), (255, "u1"), (-9999, "i2"), (np.nan, "f4"), (-3.4e38, "f4"), (99, "i4")],
)
def test_no_data_is_never_a_grain(tmp_path, no_data, dtype):
    geotiff(tmp_path / "a.tif", np.where(X < 60, no_data, DISCS).astype(dtype), nodata=no_data).close()
    assert (read_truth(tmp_path / "a.tif").labels == np.where(X < 60, -1, DISCS)).all()
    geotiff(tmp_path / "a.tif", np.where(DISCS, DISCS, no_data).astype(dtype), nodata=no_data).close()
    assert (read_truth(tmp_path / "a.tif").labels == DISCS).all()


def test_no_data_of_0_is_background_and_a_mask_band_is_heeded(tmp_path):
    geotiff(tmp_path / "a.tif", DISCS.astype("u1"), nodata=0).close()
    assert (read_truth(tmp_path / "a.tif").labels == DISCS).all()
    with geotiff(tmp_path / "b.tif", DISCS.astype("u1")) as file:
        file.write_mask(X >= 60)
    assert (read_truth(tmp_path / "b.tif").labels == np.where(X < 60, -1, DISCS)).all()


@pytest.mark.parametrize(("first", "dtype"), [(32758, "i2"), (32749, "i2"), (118, "i1"), (65516, "i2")])
def test_numbers_that_overflowed_are_grains(read, first, dtype):
    labels = np.where(DISCS, DISCS - 1 + first, 0)
    assert (read(labels, dtype=dtype).labels == labels).all()


@pytest.mark.parametrize("mark", [-1, -9999, -32768])
def test_one_negative_number_is_unlabelled(read, mark):
    assert (read(np.where(X < 60, mark, DISCS), dtype="i2").labels == np.where(X < 60, -1, DISCS)).all()


def many_discs(count):
    y, x = np.mgrid[: 12 * (count // 23), : 12 * 23]
    return (np.hypot(y % 12 - 6, x % 12 - 6) < 4) * (y // 12 * 23 + x // 12 + 1)


@pytest.mark.parametrize("count", [276, 920])
@pytest.mark.parametrize("dtype", ["u1", "i1"])
def test_numbers_that_began_again_are_told_apart(read, count, dtype):
    labels = many_discs(count)
    labels[6] = 0  # which cuts each of the first discs in two
    found = read(np.where(labels, (labels - 1) % 255 + 1, 0), dtype=dtype)
    assert (found.kind, areas(found.labels)) == ("wrapped", areas(labels))


def test_16_bits_can_run_out_too(read):
    labels = np.arange(1, 70_001).reshape(250, 280).repeat(4, axis=0).repeat(4, axis=1)
    assert read((labels - 1) % 65535 + 1, dtype="u2").labels.max() == 70_000


def test_numbers_that_stuck_at_255_are_named_as_the_cause(read):
    with pytest.raises(EcpnError, match="many grains share 255"):
        read(many_discs(460).clip(0, 255))


def test_ordinary_instances_need_no_heavy_imports(crops, tmp_path):
    tifffile.imwrite(tmp_path / "packed.tif", CELLS)
    paths = [str(path) for path in (tmp_path / "packed.tif", *crops.glob("labelled/labels/*"))]
    script = (
        f"import sys; from ecpn_jax.io.masks import read_labels; list(map(read_labels, {paths}));"
        "print({'scipy', 'rasterio', 'clevercsv'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("fill", "dtype"), [(255, "u1"), (32767, "i2"), (65535, "u2"), (2**32 - 1, "u4"), (3.4e38, "f4")]
)
@pytest.mark.parametrize("margin", [X < 15, X + Y < 50, np.hypot(Y - 60, X - 75) > 75])
def test_an_untagged_margin_is_no_grain(read, fill, dtype, margin):
    assert (read(np.where(margin, fill, DISCS), dtype=dtype).labels == np.where(margin, -1, DISCS)).all()


def test_an_untagged_margin_beside_a_mask_or_packed_grains(read):
    assert areas(read(np.where(X < 30, 65535, DISCS > 0), dtype="u2").labels) == areas(DISCS[:, 30:])
    assert areas(read(np.where(X < 30, 65535, CELLS), dtype="u2").labels) == areas(CELLS[:, 30:])


@pytest.mark.parametrize("packing", ["discs", "sandstone"])
def test_white_pores_between_grains_that_touch_all_round_are_not_taken_for_grains(read, packing):
    sandstone = fabric(0, shape=(400, 400), rock="quartz_sandstone", grain_size_px=40) > 0
    grains = FROM_CENTRE < 16 if packing == "discs" else sandstone
    with pytest.raises(EcpnError, match="--kind classes or --kind classes-on-white"):
        read(255 * ~grains)
