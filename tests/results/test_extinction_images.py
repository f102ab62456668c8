import io

import numpy as np
import tifffile
from PIL import Image

from ecpn_jax import Stack
from ecpn_jax.extinction import crossed_at
from ecpn_jax.results.extinction_images import encode_extinction_images

EXTINCTION_DEG = np.linspace(2, 88, 40).reshape(5, 8)


def stack_at(angles_deg, mask=None):
    """An ideal plate, 0.8 sin^2(2 (t - extinction)), coded as sRGB."""
    linear = 0.8 * np.sin(2 * np.deg2rad(np.subtract.outer(angles_deg, EXTINCTION_DEG))) ** 2
    coded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    frames = np.rint(255 * coded).astype(np.uint8)[..., None].repeat(3, axis=-1)
    return Stack(crossed=tuple(frames), angles_deg=angles_deg, mask=mask)


def test_the_maps_recover_an_ideal_plate():
    mask = EXTINCTION_DEG < 80
    stack = stack_at((0, 18, 36, 54, 72), mask)
    maps = {name: io.BytesIO(content) for name, content in encode_extinction_images(stack)}
    angle, amplitude = (
        tifffile.imread(maps[f"extinction_{name}.tif"]) for name in ("angle_deg", "amplitude")
    )
    np.testing.assert_allclose(angle, np.where(mask, EXTINCTION_DEG, np.nan), atol=0.15)
    np.testing.assert_allclose(amplitude[mask], 0.4, atol=0.004)
    np.testing.assert_array_equal(
        Image.open(maps["max_image.png"]), np.max(stack.crossed, 0) * mask[..., None]
    )
    assert Image.open(maps["extinction.png"]).size == (8, 5)


def test_any_spread_angles_resample_to_the_same_frames():
    wanted = (0, 15, 30, 45, 60, 75, 90)
    for angles_deg in [(0, 30, 60), (10, 40, 50, 85), tuple(range(0, 360, 10))]:
        errors = np.abs(crossed_at(stack_at(angles_deg), wanted).astype(int) - stack_at(wanted).crossed)
        assert errors.mean() < 1


def test_singular_angles_are_used_as_they_are():
    stack = stack_at((0, 45, 90))
    np.testing.assert_array_equal(crossed_at(stack, (0, 30, 60)), stack.crossed)
    assert [name for name, _ in encode_extinction_images(stack)] == ["max_image.png"]
