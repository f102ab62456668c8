import io

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage.data import gravel

import ecpn_jax
from ecpn_jax.io.images import read_image
from ecpn_jax.samples.surround import find_field
from ecpn_jax.simulation import simulate

PHOTO = np.dstack([gravel()[:384]] * 3)
Y, X = (np.indices((384, 512)) - np.array([191.5, 255.5])[:, None, None]) / 384
FIELDS = {
    "disc": np.hypot(Y, X) < 0.48,
    "disc wider than the frame": np.hypot(Y, X) < 0.62,
    "square": (abs(X) < 0.3) & (abs(Y) < 0.3),
    "turned": (abs(X + 0.4 * Y) < 0.6) & (abs(Y - 0.4 * X) < 0.5),
    "bar": np.hypot(Y, X) < 0.38 + 0.06 * np.sin(3 * np.arctan2(Y, X)),
    "one corner": X + Y < 0.6,
    "letterbox": abs(Y) < 0.4,
}


def within(field, level, photo=PHOTO):
    return np.where(field[..., None], photo, level).astype("u1")


def as_jpeg(photo):
    Image.fromarray(photo).save(file := io.BytesIO(), "JPEG", quality=85)
    return np.asarray(Image.open(file))


def assert_finds(field, frames, margin_px=4):
    found = find_field(frames)
    assert np.mean(found > field) < 0.002
    assert np.mean(ndimage.binary_erosion(field, iterations=margin_px) > found) < 0.002


@pytest.mark.parametrize("level", [0, 4, 255])
@pytest.mark.parametrize("name", FIELDS)
def test_any_clipped_picture_is_found_as_saved_or_as_jpeg(name, level):
    assert_finds(FIELDS[name], [within(FIELDS[name], level)])
    assert_finds(FIELDS[name], [as_jpeg(within(FIELDS[name], level))])


def test_an_eyepiece_with_a_soft_rim_noise_and_extinct_grains_along_it():
    dark = simulate(5, shape=(384, 512), rock="quartz_sandstone", angles_deg=(0,)).stack.crossed[0]
    light = ndimage.gaussian_filter(FIELDS["disc"] * 1.0, 4)[..., None]
    noise = np.random.default_rng(0).normal(10, 2.5, dark.shape)
    assert_finds(FIELDS["disc"], [as_jpeg((light * dark + (1 - light) * noise).clip(0, 255).astype("u1"))], 6)


def test_lettering_on_the_surround_is_left_out_with_it():
    photo = within(FIELDS["square"], 0)
    photo[360:370, 20:90] = 255
    assert_finds(FIELDS["square"], [photo])


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("size_px", [15, 50, 120])
@pytest.mark.parametrize("rock", ["loose_sand", "quartz_sandstone", "heap"])
def test_a_backdrop_behind_loose_grains_is_no_surround(rock, size_px, level):
    section = simulate(2, shape=(300, 400), rock=rock, grain_size_px=size_px, angles_deg=())
    assert find_field([within(section.labels > 0, level, section.stack.plane)]) is None


def test_a_blank_image_and_a_plain_disc_are_no_fields():
    assert find_field([np.zeros_like(PHOTO)]) is None
    assert find_field([within(FIELDS["disc"], 0, np.full_like(PHOTO, 200))]) is None


def test_no_real_photo_or_section_has_a_surround(crops):
    paths = list(crops.rglob("*.jpg"))
    assert paths and [path for path in paths if find_field([read_image(path)[0]]) is not None] == []


def test_rim_grains_are_cut_and_a_white_mask_says_that_all_is_sample(stand_in):
    photo = within(FIELDS["disc"], 255)
    for source in (photo, ecpn_jax.Stack(photo)):
        labels, _, table = ecpn_jax.segment(source)
        assert not labels[~FIELDS["disc"]].any()
        at_rim = np.unique(labels[ndimage.binary_dilation(~stand_in[-1][0].mask)])
        np.testing.assert_array_equal(table["cut_by_frame"], np.isin(table["label"], at_rim))
        assert ecpn_jax.segment(source, mask=np.ones((384, 512))).labels[0, 0]


def test_blown_out_specks_of_the_no_data_value_stay_in_the_sample(tmp_path):
    photo = within(FIELDS["turned"], 255, PHOTO.clip(0, 250))
    photo[np.random.default_rng(0).random((384, 512)) < 0.0005] = photo[200:208, 200:208] = 255
    photo[100:130, 240:270] = 255
    tifffile.imwrite(tmp_path / "map.tif", photo, extratags=[(42113, "s", 0, "255")])
    wanted = FIELDS["turned"].copy()
    wanted[100:130, 240:270] = False
    assert np.count_nonzero(read_image(tmp_path / "map.tif")[1] != wanted) < 5


def test_transparent_specks_stay_in_the_sample(tmp_path):
    opaque = np.random.default_rng(0).random((384, 512)) > 0.0005
    Image.fromarray(np.dstack([PHOTO, opaque * np.uint8(255)])).save(tmp_path / "specks.png")
    assert read_image(tmp_path / "specks.png")[1] is None
