"""GL-SLIC's texture feature: Gabor filters, local binary patterns, and their first principal component."""

import jax
import jax.numpy as jnp
import numpy as np

from classical.checks import require_mask_of, require_shape
from classical.tiles import Array, neighbours, tiled

WAVELENGTHS_PX = tuple(4 * 2 ** (scale / 2) for scale in range(6))
ANGLES_DEG = (0, 30, 60, 90, 120, 150)
_SIGMA_PER_WAVELENGTH = 0.56  # a bandwidth of one octave
_HALO_PX = 40  # three sigmas of the widest filter
_RING = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))  # anticlockwise from the right
_PCA_SAMPLES = 2**16
_LEAST_VARIANCE = 0.01  # of integer codes; less is rounding error


def glbp(lightness: Array, *, mask: Array | None = None) -> Array:
    """The GLBP feature of an (H, W) image of L*: (H, W) float32 with zero mean and unit variance."""
    require_shape(("H", "W"), lightness=lightness)
    return first_component(_patterns_of_means(lightness), mask=mask)


@tiled(halo=_HALO_PX, lightness=("H", "W"))
def gabor_magnitudes(lightness: Array) -> Array:
    """The magnitude of all 36 responses, (wavelengths, angles, H, W)."""
    spectrum = jnp.fft.fft2(lightness)
    return jnp.stack([_magnitudes(spectrum, wavelength, stride=1) for wavelength in WAVELENGTHS_PX])


@tiled(side=384, halo=_HALO_PX, lightness=("H", "W"))
def gabor_means(lightness: Array) -> Array:
    """The mean magnitude over angles at each wavelength, (wavelengths, H, W)."""
    return _means(lightness)


@tiled(halo=1, planes=(..., "H", "W"))
def local_binary_patterns(planes: Array) -> Array:
    """uint8 codes of (..., H, W) planes. Bit k is set where neighbour k is at least the pixel's value."""
    return _patterns(planes)


def first_component(planes: Array, *, mask: Array | None = None) -> Array:
    """The first principal component of (C, H, W) planes, with unit variance; 0 if they are constant.

    The axis is fitted to evenly spread pixels of the mask, and points towards the planes' sum.
    """
    require_shape(("C", ..., "H", "W"), planes=planes)
    if mask is not None:
        require_mask_of(planes.shape[1:], mask)
    xp = planes.__array_namespace__()
    pixels = planes.reshape(len(planes), -1)
    picks = np.linspace(0, pixels.shape[1] - 1, min(pixels.shape[1], _PCA_SAMPLES)).astype(int)
    weights = (xp.ones(len(picks)) if mask is None else mask.ravel()[picks]).astype(np.float32)
    weights /= xp.maximum(weights.sum(), 1)
    samples = pixels[:, picks].astype(np.float32)
    mean = (samples * weights).sum(axis=1)
    centred = samples - mean[:, None]
    variances, axes = xp.linalg.eigh(xp.einsum("ip,jp->ij", centred * weights, centred))
    scale = xp.where(variances[-1] > _LEAST_VARIANCE, xp.maximum(variances[-1], _LEAST_VARIANCE) ** -0.5, 0)
    axis = axes[:, -1] * xp.where(axes[:, -1].sum() < 0, -scale, scale)
    return _project(planes, axis=axis, mean=mean)


@tiled()
def _project(planes: Array, *, axis: Array, mean: Array) -> Array:
    return sum(axis[c] * (plane.astype(jnp.float32) - mean[c]) for c, plane in enumerate(planes))


@tiled(side=384, halo=_HALO_PX)
def _patterns_of_means(lightness: Array) -> Array:
    """`local_binary_patterns(gabor_means(lightness))`, without holding the means of a whole image."""
    return _patterns(jax.lax.optimization_barrier(_means(lightness)))


def _patterns(planes: Array) -> Array:
    at = neighbours(planes)
    level = at[0, 0] - 1e-4  # so that rounding cannot break ties in flat areas
    bits = (at[step] >= level for step in _RING)
    return jnp.asarray(sum(jnp.where(bit, 1 << k, 0) for k, bit in enumerate(bits)), jnp.uint8)


def _means(lightness: Array) -> Array:
    """A response has a narrow band, so it is computed on a grid of half a wavelength, and then enlarged."""
    height, width = lightness.shape
    spectrum = jnp.fft.fft2(jnp.pad(lightness, ((0, -height % 8), (0, -width % 8)), "symmetric"))
    means = []
    for wavelength in WAVELENGTHS_PX:
        stride = 2 ** int(np.log2(wavelength / 2))
        coarse = _magnitudes(spectrum, wavelength, stride=stride).mean(axis=0)
        means.append(_enlarge_rows(_enlarge_rows(coarse.T, stride).T, stride)[:height, :width])
    return jnp.stack(means)


def _magnitudes(spectrum: Array, wavelength: float, *, stride: int) -> Array:
    """One wavelength's response magnitudes at every `stride`-th pixel, (angles, H / stride, W / stride)."""
    width = 2 * (np.pi * _SIGMA_PER_WAVELENGTH * wavelength) ** 2
    angles = np.deg2rad(ANGLES_DEG)
    bins, peaks, envelopes = [], [], []
    for size, carrier in zip(spectrum.shape, (np.sin(angles), np.cos(angles)), strict=True):
        frequency, count = carrier[:, None] / wavelength, size // stride
        band = np.round(frequency * size).astype(int) + np.arange(count) - count // 2
        bins.append(band % size)
        peaks.append(np.exp(-width * (band / size - frequency) ** 2).astype(np.float32))
        envelopes.append(np.exp(-width * (band / size) ** 2 - width * frequency**2).astype(np.float32))
    # Subtracting the envelope, scaled to the filter's gain at zero frequency, gives the kernel zero mean.
    gain = jnp.einsum("ay,ax->ayx", *peaks) - jnp.einsum("ay,ax->ayx", *envelopes)
    bands = jnp.stack([spectrum[rows][:, columns] for rows, columns in zip(*bins, strict=True)])
    response = jnp.fft.ifft2(bands * gain)
    return jnp.sqrt(response.real**2 + response.imag**2) / stride**2


def _enlarge_rows(coarse: Array, stride: int) -> Array:
    """Periodic Catmull-Rom interpolation along the first axis; row i becomes row i * stride."""
    t = np.arange(stride, dtype=np.float32)[:, None] / stride
    taps = (-t * (1 - t) ** 2, 2 - 5 * t**2 + 3 * t**3, t + 4 * t**2 - 3 * t**3, t**3 - t**2)
    wrapped = jax.lax.optimization_barrier(jnp.pad(coarse, ((1, 2), (0, 0)), "wrap"))
    fine: Array = sum(tap / 2 * wrapped[k : k + len(coarse), None] for k, tap in enumerate(taps))
    return jnp.reshape(fine, (-1, coarse.shape[1]))
