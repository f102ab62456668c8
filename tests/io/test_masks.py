import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.segmentation import find_boundaries

from ecpn_jax import EcpnError
from ecpn_jax.grains import measure_grains
from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.io.masks import read_labels

Y, X = np.mgrid[:90, :120]
DISCS = (np.hypot(Y % 30 - 15, X % 30 - 15) < 11) * (Y // 30 * 4 + X // 30 + 1)


def saved(path, values):
    if path.suffix == ".npy":
        np.save(path, values)
    elif path.suffix == ".tif":
        tifffile.imwrite(path, values)
    else:
        Image.fromarray(values).save(path)
    return path


def same_grains(found, expected):
    pairs = np.unique(np.stack([found.ravel(), expected.ravel()]), axis=1)
    return (
        pairs.shape[1] == len(np.unique(found)) == len(np.unique(expected)) and not found[expected == 0].any()
    )


@pytest.mark.parametrize(
    ("name", "dtype", "step"),
    [
        ("a.png", "u1", 1),
        ("a.png", "u2", 5000),
        ("é 岩.tif", "i4", 100_000),
        ("a.tif", "f4", 3),
        ("a.npy", "i8", 1),
    ],
)
def test_labels_keep_their_values(tmp_path, name, dtype, step):
    labels = read_labels(saved(tmp_path / name, (DISCS * step).astype(dtype)))
    assert labels.dtype == np.int32
    assert (labels == DISCS * step).all()


@pytest.mark.parametrize(
    "values",
    [
        DISCS > 0,
        (DISCS > 0).astype("u1"),
        (DISCS > 0).astype("u2") * 65535,
        np.dstack([(DISCS > 0).astype("u1") * 255] * 3),
        np.where(DISCS > 0, 255, find_boundaries(DISCS) * (X % 100)).astype("u1"),
        np.where(DISCS > 0, DISCS % 3 + 1, 0).astype("u1"),
        np.where(DISCS > 0, DISCS % 2 + 1, 0).astype("u1"),
        np.dstack([DISCS * 9, DISCS * 5, DISCS]).astype("u1"),
        255 - np.dstack([DISCS * 9, DISCS * 5, DISCS]).astype("u1"),
    ],
    ids=["bits", "0 1", "16-bit", "rgb", "soft", "classes", "two classes", "colours", "colours on white"],
)
def test_masks_as_other_programs_save_them(tmp_path, values):
    assert same_grains(read_labels(saved(tmp_path / "mask.png", values)), DISCS)


def test_outlines_are_shared_between_grain_and_background(tmp_path):
    mask = np.where(find_boundaries(DISCS), 2, DISCS > 0).astype("u1")
    found = read_labels(saved(tmp_path / "mask.png", mask))
    assert found.max() == 12
    assert np.count_nonzero(found) == pytest.approx(np.count_nonzero(DISCS), rel=0.05)


@pytest.mark.parametrize("side", [8, 40])
def test_two_grains_are_not_taken_for_a_grain_and_its_outline(tmp_path, side):
    labels = np.pad(np.kron([[1, 2]], np.ones((side, side))), 5).astype("u1")
    assert (read_labels(saved(tmp_path / "mask.png", labels)) == labels).all()


def test_the_kind_can_be_stated(tmp_path):
    path = saved(tmp_path / "mask.png", (DISCS > 0).astype("u1"))
    assert read_labels(path, kind="instances").max() == 1


def test_a_hundred_thousand_grains_keep_distinct_labels(tmp_path):
    labels = np.arange(1, 100_001).reshape(250, 400).repeat(2, axis=1)
    write_labels(tmp_path / "labels.tif", labels)
    assert (tifffile.imread(tmp_path / "labels.tif") == labels).all()
    assert (measure_grains(read_labels(tmp_path / "labels.tif"))["label"] == np.arange(1, 100_001)).all()


NOISE = np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype="u1")


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("a.jpg", DISCS.astype("u1"), "JPEG blurs labels"),
        ("a.png", NOISE, "looks like a photo"),
        ("a.png", NOISE[..., 0], "looks like a photo"),
        ("a.tif", DISCS / 7, "fractions"),
        ("a.tif", np.stack([DISCS] * 5), "5 images"),
        ("a.npy", np.array({"masks": DISCS}), "not a plain array"),
    ],
)
def test_what_is_not_labels_is_refused(tmp_path, name, values, cause):
    with pytest.raises(EcpnError, match=f"{name}: .*{cause}"):
        read_labels(saved(tmp_path / name, values))


def test_segmenteverygrains_labels_agree_with_its_own_table(crops):
    labels = read_labels(crops / "outlined/creek.png")
    rows, columns, minor_axis = np.loadtxt(crops / "outlined/creek.csv", delimiter=",", skiprows=1).T
    matched, row = np.unique(labels[rows.astype(int), columns.astype(int)], return_index=True)
    scales = (minor_axis[row] / measure_grains(labels)["b_axis_px"][matched - 1])[matched > 0]
    assert len(scales) > 0.9 * len(rows) > 80
    assert np.median(abs(scales / np.median(scales) - 1)) < 0.02
