"""Crystal optics: the birefringence of a random section, and the colour of a retardation."""

import functools

import numpy as np

_STEP_NM = 2
_LARGEST_RETARDATION_NM = 8000
# Wyman, Sloan & Shirley's (2013) fit to CIE 1931: (height, centre in nm, 1/width below, 1/width above).
_MATCHING_LOBES = (
    ((0.362, 442.0, 0.0624, 0.0374), (1.056, 599.8, 0.0264, 0.0323), (-0.065, 501.1, 0.0490, 0.0382)),
    ((0.821, 568.8, 0.0213, 0.0247), (0.286, 530.9, 0.0613, 0.0322)),
    ((1.217, 437.0, 0.0845, 0.0278), (0.681, 459.0, 0.0385, 0.0725)),
)
_XYZ_TO_SRGB = np.array([[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.2040, 1.0570]])
_SECOND_RADIATION_CONSTANT_NM_K = 1.4388e7
_LAMP_K = 6504


def section_birefringence(rng: np.random.Generator, indices: np.ndarray) -> np.ndarray:
    """(N,) birefringence of uniformly random cuts through crystals of (N, 3) principal indices."""
    across, along = rng.normal(size=(2, *indices.shape))
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    along -= across * (across * along).sum(axis=1, keepdims=True)
    along /= np.linalg.norm(along, axis=1, keepdims=True)
    # The eigenvalues of the indicatrix's 2 x 2 block in the plane of the cut.
    a, b, d = (
        (p * q / indices**2).sum(axis=1) for p, q in [(across, across), (across, along), (along, along)]
    )
    mean, half_gap = (a + d) / 2, np.hypot((a - d) / 2, b)
    return (mean - half_gap) ** -0.5 - (mean + half_gap) ** -0.5


def interference_colour(retardation_nm: np.ndarray) -> np.ndarray:
    """(3, ...) linear sRGB at 45 degrees from extinction. The open beam is 1; vivid colours leave [0, 1]."""
    return _michel_levy_chart().take((retardation_nm / _STEP_NM + 0.5).astype(np.intp), axis=1, mode="clip")


@functools.cache
def _michel_levy_chart() -> np.ndarray:
    wavelength_nm = np.arange(380.0, 781.0, 5.0)
    matching = np.zeros((3, len(wavelength_nm)))
    for curve, lobes in zip(matching, _MATCHING_LOBES, strict=True):
        for height, centre, below, above in lobes:
            offset = wavelength_nm - centre
            curve += height * np.exp(-((np.where(offset < 0, below, above) * offset) ** 2) / 2)
    lamp = wavelength_nm**-5 / np.expm1(_SECOND_RADIATION_CONSTANT_NM_K / (wavelength_nm * _LAMP_K))
    response = _XYZ_TO_SRGB @ (matching * lamp)
    retardation_nm = np.arange(0, _LARGEST_RETARDATION_NM + 1, _STEP_NM)
    passed = np.sin(np.pi * retardation_nm / wavelength_nm[:, None]) ** 2
    return (response @ passed / response.sum(axis=1, keepdims=True)).astype(np.float32)
