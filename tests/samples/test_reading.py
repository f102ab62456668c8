from dataclasses import replace

import numpy as np
import pytest
import tifffile
from PIL import Image

from ecpn_jax.samples.finding import find_samples
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.scale import Scale

KEEP = np.arange(120) < np.full((90, 1), 100)
CLEAR = np.zeros((90, 120, 3), np.uint8)


@pytest.mark.parametrize(
    "mask",
    [
        KEEP,
        KEEP.astype(np.uint8),
        KEEP * np.uint8(255),
        np.dstack([CLEAR + 90, KEEP * np.uint8(255)]),  # a copy of the photo with the ruler erased
        np.dstack([CLEAR, ~KEEP * np.uint8(255)]),  # black paint on a clear layer
    ],
)
def test_masks_as_people_draw_them(tmp_path, pebbles, mask):
    Image.fromarray(pebbles()).save(tmp_path / "a.png")
    Image.fromarray(mask).save(tmp_path / "mask.png")
    (sample,) = find_samples([tmp_path / "a.png"])
    np.testing.assert_array_equal(read_sample(replace(sample, mask=tmp_path / "mask.png")).stack.mask, KEEP)


@pytest.mark.parametrize("dark", [200, 3000])
def test_a_dark_16_bit_frame_stays_dark(tmp_path, dark):
    for angle, level in ((0, dark), (45, 60000)):
        tifffile.imwrite(tmp_path / f"xpl_{angle}.tif", np.full((8, 8, 3), level, np.uint16))
    stack = read_sample(find_samples([tmp_path])[0]).stack
    assert [frame.max() for frame in stack.crossed] == [round(dark / 257), round(60000 / 257)]


def test_a_given_scale_overrules_the_metadata(tmp_path, pebbles):
    tifffile.imwrite(tmp_path / "a.ome.tif", pebbles(), metadata={"PhysicalSizeX": 2.0})
    (sample,) = find_samples([tmp_path])
    stored, given = (
        read_sample(sample).origin,
        read_sample(replace(sample, scale=Scale(0.5, "typed"))).origin,
    )
    assert (stored.pixel_size_mm, stored.scale_source) == (0.002, "OME metadata")
    assert (given.pixel_size_mm, given.scale_source) == (0.5, "typed")
