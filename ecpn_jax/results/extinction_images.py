"""What crossed polars show over all angles, as image files: the max image and the extinction maps."""

import io
from collections.abc import Iterator

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from ecpn_jax.extinction import angle_and_amplitude, can_fit, fit_curve, linear_to_srgb, max_image
from ecpn_jax.layout import AMPLITUDE, ANGLE, EXTINCTION, MAX_IMAGE
from ecpn_jax.stack import Stack
from ecpn_jax.strips import strips


def encode_extinction_images(stack: Stack) -> Iterator[tuple[str, bytes]]:
    """File names and contents, the max image last. Angles that fix no curve give that alone."""
    if stack.angles_deg is not None and can_fit(stack.angles_deg):
        yield from _angle_and_amplitude_images(stack, stack.angles_deg)
    if stack.crossed:
        brightest = max_image(stack.crossed)
        if stack.mask is not None:
            brightest *= stack.mask[..., np.newaxis]
        yield MAX_IMAGE, bytes(imagecodecs.png_encode(brightest, level=1))


def _angle_and_amplitude_images(stack: Stack, angles_deg: tuple[float, ...]) -> Iterator[tuple[str, bytes]]:
    """Two maps, NaN off the sample, and a picture with the angle as hue and the amplitude as brightness."""
    maps = np.empty((2, *stack.shape), np.float32)
    picture = Image.new("RGB", stack.shape[::-1])
    for rows in strips((stack.shape[0], stack.shape[1] * len(angles_deg))):
        maps[:, rows] = angle_and_amplitude(fit_curve([frame[rows] for frame in stack.crossed], angles_deg))
        hue, value = (maps[0, rows] * (255 / 90)).astype(np.uint8), linear_to_srgb(2 * maps[1, rows])
        if stack.mask is not None:
            value *= stack.mask[rows]
            maps[:, rows][:, ~stack.mask[rows]] = np.nan
        bands = [Image.fromarray(band) for band in (hue, np.full_like(hue, 200), value)]
        picture.paste(Image.merge("HSV", bands).convert("RGB"), (0, rows.start))
    for name, values in zip((ANGLE, AMPLITUDE), maps, strict=True):
        content = io.BytesIO()
        tifffile.imwrite(content, values)
        yield name, content.getvalue()
    yield EXTINCTION, bytes(imagecodecs.png_encode(np.asarray(picture), level=1))
