import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from ecpn_jax.extinction import linear_to_srgb
from ecpn_jax.simulation.materials import MATERIALS
from ecpn_jax.simulation.optics import interference_colour, section_birefringence

LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def retardations_nm(mineral, count=20_000):
    indices = np.tile(MATERIALS[mineral].indices, (count, 1))
    return 30e3 * section_birefringence(np.random.default_rng(0), indices)


@pytest.mark.parametrize(
    ("retardation_nm", "srgb"),
    [
        (0, (0, 0, 0)),
        (100, (129, 148, 175)),
        (270, (249, 255, 242)),
        (450, (212, 139, 0)),
        (550, (106, 0, 180)),
        (650, (0, 157, 255)),
        (900, (255, 225, 0)),
        (1100, (173, 39, 248)),
        (5160, (193, 186, 185)),
    ],
)
def test_michel_levy_colours(retardation_nm, srgb):
    colour = linear_to_srgb(interference_colour(np.array([retardation_nm]))[:, 0])
    np.testing.assert_allclose(colour.astype(int), srgb, atol=1)


def test_sensitive_tint_is_darkest_and_high_order_white_is_half_as_bright():
    retardation_nm = np.arange(200, 8000, 2)
    colours = interference_colour(retardation_nm)
    luminance = LUMINANCE @ colours
    assert retardation_nm[luminance.argmin()] == pytest.approx(550, abs=6)
    assert luminance[-500:].mean() == pytest.approx(0.5, abs=0.01)
    assert (colours.min(), colours.max()) == pytest.approx((-0.27, 1.26), abs=0.01)


def test_quartz_follows_the_uniaxial_law():
    found = retardations_nm("quartz")
    shares = np.linspace(0.05, 0.95, 10)
    np.testing.assert_allclose(np.quantile(found, shares), 270 * (1 - (1 - shares) ** 2), atol=4)
    assert np.median(found) == pytest.approx(201, abs=3)
    assert (found < 50).mean() == pytest.approx(0.1, abs=0.01)


def test_biaxial_cuts_agree_with_a_rotated_indicatrix():
    turns = Rotation.random(20_000, 1).as_matrix()
    indicatrix = turns @ np.diag(np.array(MATERIALS["olivine"].indices) ** -2) @ turns.swapaxes(1, 2)
    expected = 30e3 * np.ptp(np.linalg.eigvalsh(indicatrix[:, :2, :2]) ** -0.5, axis=1)
    shares = np.linspace(0.05, 0.95, 10)
    found = retardations_nm("olivine")
    np.testing.assert_allclose(np.quantile(found, shares), np.quantile(expected, shares), atol=15)


@pytest.mark.parametrize(
    ("mineral", "greatest_nm"),
    [
        ("quartz", 270),
        ("plagioclase", 300),
        ("k_feldspar", 210),
        ("calcite", 5160),
        ("muscovite", 1170),
        ("biotite", 1530),
        ("olivine", 1080),
        ("augite", 780),
        ("hornblende", 660),
        ("opaque", 0),
    ],
)
def test_greatest_retardation_at_30_um(mineral, greatest_nm):
    assert retardations_nm(mineral).max() == pytest.approx(greatest_nm, rel=0.01, abs=0.01)
