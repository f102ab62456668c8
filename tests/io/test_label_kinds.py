import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage.segmentation import find_boundaries

from ecpn_jax.io.labels.kinds import decide_kind, grains_in
from ecpn_jax.io.labels.reading import LabelImage, read_label_image
from ecpn_jax.simulation import fabric

RNG = np.random.default_rng(0)
PACKED = fabric(0, shape=(192, 256), rock="quartzite", grain_size_px=30)
LOOSE = PACKED * (ndimage.distance_transform_edt(~find_boundaries(PACKED)) > 5)
LINES = find_boundaries(PACKED)
SOFT = (
    ndimage.gaussian_filter(LINES * 1.5, 1.2) + ndimage.gaussian_filter(RNG.normal(size=LINES.shape), 3)
).clip(0, 1)
Y, X = np.indices(PACKED.shape)
IMAGES = {
    "packed": ("instances", PACKED),
    "loose": ("instances", LOOSE),
    "black and white": ("classes", 255 * (LOOSE > 0)),
    "crossing needles": (
        "classes",
        255 * ((Y % 60 // 6 == 4) * (X % 64 < 56) | (X % 64 // 6 == 4) * (Y % 120 < 100)),
    ),
    "one common class": ("classes", np.where(LOOSE % 5 == 1, 100, 255) * (LOOSE > 0)),
    "blurred": ("soft", ndimage.gaussian_filter(255.0 * (LOOSE > 0), 0.4).round()),
    "needles": ("classes", 255 * (Y % 12 < 6) * (X % 64 < 50)),
    "speckled minerals": (
        "classes",
        np.where(RNG.random(Y.shape) < 0.05, RNG.integers(9, size=Y.shape), PACKED % 9),
    ),
    "outlined": ("outlined", np.where(find_boundaries(LOOSE), 2, LOOSE > 0)),
    "outlined and packed": ("outlined", np.where(LINES, 2, 1)),
    "bright lines": ("edges", LINES),
    "dark lines": ("edges", 255 * ~LINES),
    "soft edges": ("strengths", 255 * SOFT),
    "soft and dark": ("strengths", 255 - 255 * SOFT),
    "soft in 16 bits": ("strengths", 65535 * SOFT),
    "graded hairlines": ("strengths", find_boundaries(2 * LOOSE, mode="inner") * LOOSE),
}


@pytest.mark.parametrize(("kind", "values"), IMAGES.values(), ids=IMAGES)
def test_each_kind_is_known(kind, values):
    assert decide_kind(LabelImage(values.astype(np.int32))) == kind


def test_what_the_user_states_comes_first():
    lines = LabelImage(255 * LINES.astype(np.int32))
    assert [decide_kind(lines, stated) for stated in ("grains", "instances")] == ["classes", "instances"]
    assert decide_kind(LabelImage(PACKED), "edges") == "edges"


def test_stated_classes_are_never_cut_at_half():
    assert grains_in(np.array([[255, 255, 255, 0, 100]]), "classes").labels.tolist() == [[1, 1, 1, 0, 2]]


def test_a_dense_bed_in_black_and_white_can_be_resized(crops):
    labels = np.asarray(Image.open(crops / "labelled/labels/creek.png"))
    image = Image.fromarray(((labels > 0) & ~find_boundaries(labels)) * np.uint8(255))
    assert decide_kind(LabelImage(np.int32(image.resize((320, 256), Image.Resampling.BILINEAR)))) == "soft"


def test_real_labels_and_photos(crops, tmp_path):
    assert {decide_kind(read_label_image(path)) for path in crops.glob("labelled/labels/*")} == {"instances"}
    for path in crops.glob("labelled/images/*"):
        Image.open(path).convert("L").save(tmp_path / "grey.png")
        assert decide_kind(read_label_image(tmp_path / "grey.png")) == "strengths", path
