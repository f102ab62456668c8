"""First guesses: try each turn on thumbnails of the boundaries, and every shift at once by FFT."""

import numpy as np
from scipy import fft, ndimage

from ecpn_jax.registration.boundaries import MARGIN_PX, boundary_field, correlate, peak_offsets
from ecpn_jax.registration.motion import Motion, pixel_centres

THUMBNAIL_PX = 128
ANGLE_STEP_DEG = 2.0


def thumbnail(image: np.ndarray, factor: int) -> np.ndarray:
    """The boundary field in means of `factor` x `factor` blocks, which keep what a small image would lose."""
    field = boundary_field(image)
    field = np.pad(field - field.mean(), MARGIN_PX)
    height, width = (size // factor for size in field.shape)
    return field[: height * factor, : width * factor].reshape(height, factor, width, factor).mean(axis=(1, 3))


def moved(field: np.ndarray, motion: Motion, shape: tuple[int, ...]) -> np.ndarray:
    """A boundary field on the reference grid. Its directions turn with it."""
    points = motion(pixel_centres(slice(0, shape[0]), shape[1])) - (0.5 + 0.5j)
    sampled = ndimage.map_coordinates(field, [points.imag, points.real], order=1)
    return sampled * np.complex64(motion.turn.conjugate() / motion.turn)


def best_guess(template: np.ndarray, field: np.ndarray, angles_deg: np.ndarray) -> Motion:
    """The turn among these, with any shift, that best lays the field over the template."""
    padded = [fft.next_fast_len(size + max(template.shape) // 2) for size in template.shape]
    spectrum = fft.fft2(template, padded)
    centre, field_centre = (complex(*array.shape[::-1]) / 2 for array in (template, field))
    best_score, best = -np.inf, Motion()
    for turn in np.exp(1j * np.deg2rad(angles_deg)):
        motion = Motion(complex(turn), complex(field_centre - turn * centre))
        surface = correlate(spectrum, moved(field, motion, template.shape))
        if surface.max() > best_score:
            best_score = surface.max()
            best = motion.after(Motion(shift=complex(peak_offsets(surface[np.newaxis])[0])))
    return best
