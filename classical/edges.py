"""Evidence for a grain's outline: steps in colour, and dark gaps."""

import jax
import jax.numpy as jnp
import numpy as np

from classical.checks import require_shape
from classical.coefficients import PHOTO_OUTLINE, STACK_OUTLINE, OutlineTerms
from classical.tiles import Array, neighbours, tiled, trimmed

OUTLINE_INTERCEPT = -1  # held as it is when the coefficients are fitted
_HALO_PX = 24
_NOISE = np.array([0.5, 0.1, 0.05, 0.15, 0.15, 1.0], np.float32)  # the least that counts as typical


def outline_evidence(
    labs: list[np.ndarray], mask: np.ndarray, *, coefficients: OutlineTerms | None = None
) -> np.ndarray:
    """Roughly the log-odds that each pixel lies on an outline, from each frame's (3, H, W) L*a*b*. (H, W).

    It expects grains of about 40 px; see `working_factor`. Each cue counts relative to its typical level near
    gaps within the mask, so exposure, contrast and bare ground matter little. `coefficients` replace the
    fitted ones, and get the cues just as they are, as fitting needs.
    """
    for lab in labs:
        require_shape((3, "H", "W"), lab=lab)
    cues = outline_cues(labs[0])
    for lab in labs[1:]:
        np.hypot(cues, outline_cues(lab), out=cues)
    typical = _typical_levels(cues, mask)
    if typical[1] < _NOISE[1] and coefficients is None:
        # A grey image has no step in hue anywhere, which would count against every outline.
        cues[1] = cues[0] + typical[0]  # steps in lightness stand in, at half their contrast
        typical = _typical_levels(cues, mask)
    coefficients = coefficients or (PHOTO_OUTLINE if len(labs) == 1 else STACK_OUTLINE)
    return _combine(
        cues, coefficients=np.array(coefficients, np.float32), typical=np.maximum(typical, _NOISE)
    )


@tiled(halo=_HALO_PX)
def outline_cues(lab: Array) -> Array:
    """Six maps from (3, H, W) L*a*b*, in the order of `OutlineTerms`."""
    lightness = _blur(lab[:1], 1)
    gaps = _gaps(lightness)
    cues = [
        _steps(_blur(lab[:1], 0.7)),
        _steps(_blur(lab[1:], 2)),
        _gaps(_blur(lab[:1], 2)),
        _blur(gaps, 3),
        _blur(gaps, 8),
        lightness[0],
    ]
    return jnp.stack([trimmed(cue, lab.shape[-1] - 2 * _HALO_PX) for cue in cues])


@tiled(halo=4)
def step_strength(planes: Array) -> Array:
    """The gradient magnitude of (C, H, W) planes taken together, at sigma 1 px. (H, W)."""
    return _steps(_blur(planes, 1))


@tiled(halo=4, planes=("C", ..., "H", "W"))
def gap_strength(planes: Array) -> Array:
    """How dark a line each pixel lies on: equation 9's second difference, in the direction where it peaks.

    That is the Hessian's larger eigenvalue at sigma 1 px, where positive, as the norm over (C, H, W) planes.
    """
    return _gaps(_blur(planes, 1))


def _typical_levels(cues: np.ndarray, mask: np.ndarray) -> np.ndarray:
    near_gaps = (cues[4] + 1e-6) * mask
    return 0.88 * np.array([(cue * near_gaps).sum() for cue in cues]) / near_gaps.sum()


@tiled(halo=2)
def _combine(cues: Array, *, coefficients: Array, typical: Array) -> Array:
    evidence = sum(c * jnp.log(cues[k] / typical[k] + 0.3) for k, c in enumerate(coefficients))
    return _blur(evidence, 0.6) + OUTLINE_INTERCEPT


def _steps(planes: Array) -> Array:
    at = neighbours(planes)
    return jnp.sqrt(sum((at[1, 0] - at[-1, 0]) ** 2 + (at[0, 1] - at[0, -1]) ** 2)) / 2


def _gaps(planes: Array) -> Array:
    at = neighbours(planes)
    yy, xx = at[1, 0] - 2 * at[0, 0] + at[-1, 0], at[0, 1] - 2 * at[0, 0] + at[0, -1]
    xy = (at[1, 1] - at[1, -1] - at[-1, 1] + at[-1, -1]) / 4
    larger = (yy + xx) / 2 + jnp.sqrt((yy - xx) ** 2 / 4 + xy**2)
    return jnp.sqrt(sum(jnp.maximum(larger, 0) ** 2))


def _blur(planes: Array, sigma: float) -> Array:
    """A Gaussian, which loses 2.5 sigma on every side."""
    radius = int(np.ceil(2.5 * sigma))
    taps = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2, dtype=np.float32)
    for axis in (-2, -1):
        planes, size = jax.lax.optimization_barrier(planes), planes.shape[axis] - 2 * radius
        shifts = (jax.lax.slice_in_dim(planes, k, k + size, axis=axis) for k in range(len(taps)))
        planes = sum(tap * shift for tap, shift in zip(taps / taps.sum(), shifts, strict=True))
    return jax.lax.optimization_barrier(planes)
