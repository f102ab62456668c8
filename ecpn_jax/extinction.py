"""The extinction curve: between crossed polars, linear brightness is a + b cos 4t + c sin 4t."""

from collections.abc import Sequence

import numpy as np

from ecpn_jax.stack import Stack

# 0/30/60 has 1.4 and 0/15/30 has 6.2; past this the fit mostly amplifies noise.
_LARGEST_CONDITION_NUMBER = 7.0


def srgb_to_linear(coded: np.ndarray) -> np.ndarray:
    """uint8 sRGB to float32 linear light in [0, 1]."""
    level = np.arange(256, dtype=np.float32) / 255
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)[coded]


def linear_to_srgb(linear: np.ndarray) -> np.ndarray:
    """Linear light to uint8 sRGB, clipping to [0, 1]."""
    linear = np.clip(linear, 0, 1)
    coded = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return (255 * coded + 0.5).astype(np.uint8)


def _basis(angles_deg: Sequence[float]) -> np.ndarray:
    phase = 4 * np.deg2rad(angles_deg)
    return np.stack([np.ones_like(phase), np.cos(phase), np.sin(phase)], axis=1).astype(np.float32)


def can_fit(angles_deg: Sequence[float] | None) -> bool:
    """Whether these angles determine the curve. 0/45/90 does not."""
    if angles_deg is None or len(angles_deg) < 3:
        return False
    singular_values = np.linalg.svd(_basis(angles_deg), compute_uv=False)
    return bool(singular_values[0] < _LARGEST_CONDITION_NUMBER * singular_values[-1])


def fit_curve(frames: Sequence[np.ndarray], angles_deg: Sequence[float]) -> np.ndarray:
    """Least-squares (a, b, c) of uint8 sRGB frames, as (3, H, W, 3) float32 in linear light."""
    return np.tensordot(np.linalg.pinv(_basis(angles_deg)), srgb_to_linear(np.stack(frames)), axes=1)


def angle_and_amplitude(curve: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(H, W) maps of the extinction angle in [0, 90) degrees and of the amplitude in linear light."""
    _, b, c = curve.mean(axis=-1)
    return np.rad2deg(np.arctan2(-c, -b)) / 4 % 90, np.hypot(b, c)


def max_image(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Each pixel's brightest value per colour, where no grain is extinct."""
    brightest = frames[0].copy()
    for frame in frames[1:]:
        np.maximum(brightest, frame, out=brightest)
    return brightest


def crossed_at(stack: Stack, angles_deg: Sequence[float]) -> np.ndarray:
    """The stack's crossed-polar view at the given angles, (A, H, W, 3) uint8.

    Where the curve cannot be fitted, the frames are used as they are, repeated or thinned to the count.
    """
    if stack.angles_deg is not None and stack.angles_deg != tuple(angles_deg) and can_fit(stack.angles_deg):
        curve = fit_curve(stack.crossed, stack.angles_deg)
        return linear_to_srgb(np.tensordot(_basis(angles_deg), curve, axes=1))
    picks = np.arange(len(angles_deg)) * len(stack.crossed) // len(angles_deg)
    return np.stack([stack.crossed[pick] for pick in picks])
