"""What frames have in common whatever the light: where boundaries run, and in which direction."""

import numpy as np
from scipy import fft, ndimage

MARGIN_PX = 2
"""What `boundary_field` loses on each side."""

# In levels per pixel. Slopes below this are noise, shading and JPEG blocks.
_FAINTEST_SLOPE = 1.0


def boundary_field(images: np.ndarray) -> np.ndarray:
    """(..., H, W, 3) uint8 to (..., H - 4, W - 4) complex64: the squared gradient, over its local mean size.

    Squaring gx + i gy makes dark-to-bright and bright-to-dark alike, as a boundary is either, by the angle.
    """
    level = np.ascontiguousarray(np.moveaxis(images, -1, 0), np.int16)
    for _ in range(3):
        level = level[..., 1:] + level[..., :-1]
        level = level[..., 1:, :] + level[..., :-1, :]
    falling = (level[..., 1:, 1:] - level[..., :-1, :-1]).astype(np.float32)
    rising = (level[..., :-1, 1:] - level[..., 1:, :-1]).astype(np.float32)
    falling_sq, rising_sq, product = (
        np.einsum("c...,c...->...", a, b)
        for a, b in ((falling, falling), (rising, rising), (falling, rising))
    )
    floor = 3 * 2 * (64 * _FAINTEST_SLOPE) ** 2  # three colours, two diagonals, and the sums' gain
    typical = ndimage.uniform_filter(falling_sq + rising_sq, 9, axes=(-2, -1)) + floor
    field = np.empty(typical.shape, np.complex64)
    field.real, field.imag = 2 * product / typical, (falling_sq - rising_sq) / typical
    return field


def correlate(template_spectrum: np.ndarray, field: np.ndarray) -> np.ndarray:
    """How well the field matches the template at each circular shift, over the last two axes."""
    return fft.ifft2(fft.fft2(field, template_spectrum.shape[-2:]) * template_spectrum.conj()).real


def peak_offsets(surfaces: np.ndarray) -> np.ndarray:
    """(N,) complex: where each of (N, H, W) circular surfaces is highest, between pixels, nearest to zero."""
    count, height, width = surfaces.shape
    rows, columns = np.divmod(surfaces.reshape(count, -1).argmax(axis=1), width)

    def near(down: int, right: int) -> np.ndarray:
        return surfaces[np.arange(count), (rows + down) % height, (columns + right) % width]

    def vertex(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return (after - before) / (2 * (2 * near(0, 0) - before - after) + 1e-12)

    x = (columns + width // 2) % width - width // 2 + vertex(near(0, -1), near(0, 1))
    y = (rows + height // 2) % height - height // 2 + vertex(near(-1, 0), near(1, 0))
    return x + 1j * y
