"""Wadell's (1932) roundness: the mean radius of the corners over that of the largest inscribed circle."""

import numpy as np

from ecpn_jax.grains.outlines import Rings, resample

_POINTS = 96
# Smoothing takes off the pixel staircase and the surface roughness, which are not corners.
_SMOOTHING_PX = 6.0
_SMOOTHING_OF_PERIMETER = 0.018
_LEAST_AREA_PX = 50
_GRAINS_AT_ONCE = 64


def wadell_roundness(rings: Rings, chosen: np.ndarray) -> np.ndarray:
    """Roundness in (0, 1] of the chosen outer rings; NaN for those too small to show corners."""
    roundness = np.full(len(chosen), np.nan)
    resolved = np.flatnonzero(rings.area[chosen] >= _LEAST_AREA_PX)
    outline, perimeter = resample(rings, chosen[resolved], _POINTS)
    for begin in range(0, len(resolved), _GRAINS_AT_ONCE):
        block = slice(begin, begin + _GRAINS_AT_ONCE)
        roundness[resolved[block]] = _roundness(outline[block], perimeter[block])
    return roundness


def _roundness(outline: np.ndarray, perimeter: np.ndarray) -> np.ndarray:
    harmonic = np.fft.fftfreq(_POINTS, 1 / _POINTS)
    sigma = np.clip(_SMOOTHING_PX / perimeter, _SMOOTHING_OF_PERIMETER, 0.1)[:, None]
    spectrum = np.fft.fft(outline) * np.exp(-2 * (np.pi * sigma * harmonic) ** 2)
    point, velocity, acceleration = (np.fft.ifft(spectrum * (1j * harmonic) ** n) for n in range(3))
    speed = np.maximum(np.abs(velocity), 1e-6)
    curvature = (velocity.conj() * acceleration).imag / speed**3
    inscribed = _inscribed_curvature(point, inward=1j * velocity / speed)

    peak = (curvature >= np.roll(curvature, 1, axis=1)) & (curvature > np.roll(curvature, -1, axis=1))
    corner = peak & (curvature > inscribed[:, None])
    ratios = np.divide(inscribed[:, None], curvature, out=np.zeros_like(curvature), where=corner)
    return np.divide(
        ratios.sum(axis=1), corner.sum(axis=1), out=np.ones(len(point)), where=corner.any(axis=1)
    )


def _inscribed_curvature(point: np.ndarray, inward: np.ndarray) -> np.ndarray:
    """One over the radius of the largest circle inside each (N, P) outline.

    The circle that is tangent at p and passes through q has curvature 2 n.(q - p) / |q - p|^2. The tightest
    of them over q is the largest that fits at p.
    """
    x, y, normal_x, normal_y = (
        part.astype(np.float32) for part in (point.real, point.imag, inward.real, inward.imag)
    )
    dx, dy = x[:, 1::2, None] - x[:, None, ::2], y[:, 1::2, None] - y[:, None, ::2]
    through = (dx * normal_x[:, None, ::2] + dy * normal_y[:, None, ::2]) / (dx * dx + dy * dy + 1e-12)
    tightest = 2 * through.max(axis=1)
    return np.where(tightest > 0, tightest, np.inf).min(axis=1)
