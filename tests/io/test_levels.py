from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ecpn_jax import EcpnError
from ecpn_jax.io.pixels import level_exposures, to_picture

CLEAN = np.array(Image.open(Path(__file__).parents[1] / "crops/labelled/images/river.jpg"))
CORNER = np.add(*np.indices(CLEAN.shape[:2])) < 300

COPIES = {
    "8 in 16": lambda photo: photo.astype(np.uint16),
    "10 in 16": lambda photo: np.rint(photo * (1023 / 255)).astype(np.uint16),
    "12 in 16": lambda photo: np.rint(photo * (4095 / 255)).astype(np.uint16),
    "12 in 32": lambda photo: np.rint(photo * (4095 / 255)).astype(np.int32),
    "16": lambda photo: photo.astype(np.uint16) * 257,
    "32": lambda photo: photo.astype(np.uint32) * 0x01010101,
    "signed 8": lambda photo: (photo - np.int16(128)).astype(np.int8),
    "signed 16": lambda photo: (photo * np.int32(257) - 32768).astype(np.int16),
    "floats to 1": lambda photo: (photo / 255).astype(np.float32),
    "floats from -1 to 1": lambda photo: photo / 127.5 - 1,
    "floats to 255": lambda photo: photo.astype(np.float32),
    "floats to 65535": lambda photo: photo * np.float32(257),
}
OFFSETS = {
    "floats above 1024": lambda photo: photo + np.float32(1024),
    "8 bits above 300": lambda photo: photo + np.uint16(300),
    "8 bits above a billion": lambda photo: photo + np.int32(10**9),
    "12 bits above 1024": lambda photo: photo * np.uint16(16) + 1024,
    "12 bits above 32768": lambda photo: photo * np.uint16(16) + 32768,
    "12 bits above -1000": lambda photo: photo * np.int16(16) - 1000,
    "20 bits": lambda photo: photo * np.uint32(4001),
    "z-scores": lambda photo: (photo - CLEAN.mean()) / CLEAN.std(),
    "reflectance": lambda photo: photo / 3000,
}
FORMS = COPIES | OFFSETS


def difference(first, second):
    return np.abs(first.astype(int) - second)


@pytest.mark.parametrize("form", COPIES)
def test_a_deep_copy_of_a_photo_gives_that_photo(form):
    picture = to_picture(COPIES[form](CLEAN))
    np.testing.assert_array_equal(picture.rgb, CLEAN)
    assert picture.mask is None


@pytest.mark.parametrize("form", ["8 in 16", "12 in 16", "16", "floats to 1", "floats to 255"])
@pytest.mark.parametrize("photo", [CLEAN // 5, CLEAN // 5 + 180], ids=["dark", "dull"])
def test_a_copy_of_a_dark_or_dull_photo_is_not_stretched(form, photo):
    np.testing.assert_array_equal(to_picture(COPIES[form](photo)).rgb, photo)


@pytest.mark.parametrize("form", OFFSETS)
def test_an_offset_or_an_odd_range_keeps_the_contrast(form):
    picture = to_picture(OFFSETS[form](CLEAN))
    assert picture.mask is None
    assert 0.95 < picture.rgb.std() / CLEAN.std() < 1.3
    assert np.corrcoef(picture.rgb.ravel(), CLEAN.ravel())[0, 1] > 0.999


@pytest.mark.parametrize(
    "where",
    [np.s_[7, 9], np.s_[5::40, 3::50, 1], np.s_[:, 100], np.s_[200], np.s_[50:55, 50:55]],
    ids=["pixel", "pixels", "column", "row", "cluster"],
)
@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("12 in 16", 65535),
        ("12 in 32", -(2**31)),
        ("floats to 1", 900),
        ("floats to 255", np.inf),
        ("floats above 1024", 0),
        ("z-scores", np.nan),
    ],
)
def test_hot_and_dead_pixels_are_painted_over(form, value, where):
    stored = FORMS[form](CLEAN)
    clean = to_picture(stored).rgb
    stored[where] = value
    picture = to_picture(stored)
    assert picture.mask is None
    assert difference(picture.rgb, clean).mean() < 1
    assert np.median(difference(picture.rgb[where], clean[where])) < 50


def test_hot_pixels_of_any_value_leave_the_rest_as_it_is():
    rng = np.random.default_rng(0)
    stored, hot = COPIES["12 in 16"](CLEAN), rng.random(CLEAN.shape[:2]) < 0.003
    stored[hot] = rng.integers(4200, 65535, (hot.sum(), 1))
    np.testing.assert_array_equal(to_picture(stored).rgb[~hot], CLEAN[~hot])


@pytest.mark.parametrize("outside", [CORNER, ~CORNER], ids=["a third", "two thirds"])
@pytest.mark.parametrize(
    ("form", "fill"),
    [
        ("12 in 16", 65535),
        ("12 in 32", -9999),
        ("floats to 1", 3.4e38),
        ("floats to 1", -3.4e38),
        ("floats to 65535", -9999),
        ("12 bits above 32768", 0),
    ],
)
def test_an_untagged_fill_is_outside_the_sample(form, fill, outside):
    stored = FORMS[form](CLEAN)
    clean = to_picture(stored, valid=~outside).rgb
    stored[outside] = fill
    picture = to_picture(stored)
    assert np.count_nonzero(picture.mask == outside) < 10
    assert difference(picture.rgb, clean)[~outside].mean() <= (0 if form in COPIES else 3)


def test_a_few_bright_grains_in_a_dark_frame_are_kept():
    photo = CLEAN // 12
    photo[100:115, 100:115] = CLEAN[100:115, 100:115] // 2 + 128
    picture = to_picture(COPIES["12 in 16"](photo))
    np.testing.assert_array_equal(picture.rgb, photo)
    assert picture.mask is None


def test_one_small_bright_grain_is_no_hot_pixel():
    stored = CLEAN * np.uint16(3)
    stored[100:106, 100:106] = np.random.default_rng(0).integers(3000, 4000, (6, 6, 3))
    picture = to_picture(stored)
    assert picture.mask is None
    assert picture.rgb[100:106, 100:106].min() > 180


@pytest.mark.parametrize("form", FORMS)
def test_a_dark_frame_stays_dark_beside_a_bright_one(form):
    values = FORMS[form](CLEAN)
    black = float(values.min())
    dark = (black + (values - black) / 7).astype(values.dtype)
    bright, dim = level_exposures([to_picture(values), to_picture(dark)])
    assert dim.std() / bright.std() == pytest.approx(1 / 7, rel=0.1)


def test_a_small_mark_in_a_deep_mask_is_no_hot_pixel():
    drawing = np.zeros((600, 600), np.uint16)
    drawing[300] = 65535
    np.testing.assert_array_equal(to_picture(drawing).rgb[..., 0], drawing >> 8)


@pytest.mark.parametrize("stored", [np.dstack([CLEAN, 0 * CLEAN[..., 0]]), np.full((40, 40), np.nan)])
def test_an_image_with_nothing_to_see_is_refused(stored):
    with pytest.raises(EcpnError, match="every pixel is transparent or no-data"):
        to_picture(stored)


Y, X = np.indices(CLEAN.shape[:2])
DISCS = np.hypot(Y % 64 - 32, (X + 32) % 64 - 32)  # some are cut by the frame
CLIPPED = {
    "saturated grains": ("12 in 16", 65535, DISCS < 14),
    "one saturated grain": ("12 in 16", 65535, np.hypot(Y - 200, X - 200) < 9),
    "one at the frame": ("12 in 16", 65535, np.hypot(Y - 200, X - 5) < 30),
    "black pores": ("12 bits above 32768", 0, DISCS > 31),
    "black round loose grains": ("12 bits above 32768", 0, np.hypot(Y % 192 - 96, X % 192 - 96) > 50),
}


@pytest.mark.parametrize(("form", "value", "where"), CLIPPED.values(), ids=CLIPPED)
def test_clipped_grains_and_pores_stay_in_and_set_no_levels(form, value, where):
    stored = FORMS[form](CLEAN)
    clean = to_picture(stored, valid=~where).rgb
    stored[where] = value
    picture = to_picture(stored)
    assert picture.mask is None
    assert (picture.rgb[where] == min(value, 255)).all()
    assert difference(picture.rgb, clean)[~where].mean() <= (0 if form in COPIES else 3)


def test_a_margin_is_told_from_saturated_grains_of_its_value():
    stored = COPIES["12 in 16"](CLEAN)
    stored[(Y < 60) | (DISCS < 14)] = 65535
    np.testing.assert_array_equal(to_picture(stored).mask, Y >= 60)


def test_a_code_for_no_data_is_left_out_wherever_it_lies():
    stored = COPIES["12 in 32"](CLEAN)
    stored[DISCS < 14] = -9999
    assert np.count_nonzero(to_picture(stored).mask == (DISCS < 14)) < 200


@pytest.mark.parametrize("offset", [3, 100, 1000, 32768])
@pytest.mark.parametrize("form", ["8 in 16", "12 in 16", "floats to 255"])
def test_an_offset_is_undone_exactly_where_a_picture_holds_black_and_white(form, offset):
    photo = CLEAN.copy()
    photo[10:14, 10:14], photo[20:24, 20:24] = 0, 255
    np.testing.assert_array_equal(to_picture(COPIES[form](photo) + offset).rgb, photo)
