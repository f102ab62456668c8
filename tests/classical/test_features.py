import functools

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from scipy import ndimage, signal
from skimage import color, data, feature, filters

from classical import colour, edges, texture
from classical.frames import as_frames
from classical.grain_size import estimate_grain_size, grain_count, mean_chord, size_for_count
from classical.scaling import enlarge_labels

RGB = np.random.default_rng(0).integers(0, 256, (3, 40, 300), np.uint8)  # wider than one tile
LIGHTNESS = data.gravel()[:120, :330].astype(np.float32) / 2.55


@pytest.mark.parametrize(
    "rgb", [RGB, RGB * np.uint16(257), RGB / np.float32(255)], ids=lambda rgb: str(rgb.dtype)
)
def test_lab_and_ycbcr_match_scikit_image(rgb):
    np.testing.assert_allclose(colour.to_lab(rgb), color.rgb2lab(RGB, channel_axis=0), atol=2e-3)
    np.testing.assert_allclose(colour.to_ycbcr(rgb), color.rgb2ycbcr(RGB, channel_axis=0), atol=2e-3)


@functools.cache
def reference_magnitudes():
    def magnitude(wavelength, angle_deg):
        sigma = 0.56 * wavelength
        kernel = filters.gabor_kernel(
            1 / wavelength, np.deg2rad(angle_deg), sigma_x=sigma, sigma_y=sigma, n_stds=6
        )
        kernel -= abs(kernel) * kernel.sum() / abs(kernel).sum()
        padded = np.pad(LIGHTNESS, [(size // 2,) * 2 for size in kernel.shape], "symmetric")
        return abs(signal.fftconvolve(padded, kernel, "valid"))

    return np.array([[magnitude(w, angle) for angle in texture.ANGLES_DEG] for w in texture.WAVELENGTHS_PX])


def relative_errors(found, expected):
    return np.linalg.norm(found - expected, axis=(-2, -1)) / np.linalg.norm(expected, axis=(-2, -1))


class TestDenseStages(chex.TestCase):
    """Without jit, NumPy arrays go through a stage in tiles. With it, they go through whole."""

    @chex.variants(with_jit=True, without_jit=True)
    def test_hsv_cone_is_equation_7(self):
        h, s, v = color.rgb2hsv(RGB, channel_axis=0)
        expected = [v, v * s * np.sin(2 * np.pi * h), v * s * np.cos(2 * np.pi * h)]
        np.testing.assert_allclose(self.variant(colour.to_hsv_cone)(RGB), expected, atol=1e-5)

    @chex.variants(with_jit=True, without_jit=True)
    def test_all_36_gabor_filters_match_scikit_image(self):
        found = self.variant(texture.gabor_magnitudes)(LIGHTNESS)
        chex.assert_shape(found, (6, 6, *LIGHTNESS.shape))
        assert relative_errors(found, reference_magnitudes()).max() < 0.005

    @chex.variants(with_jit=True, without_jit=True)
    def test_gabor_means_on_coarse_grids_stay_near_the_exact_means(self):
        found = self.variant(texture.gabor_means)(LIGHTNESS)
        assert relative_errors(found, reference_magnitudes().mean(axis=1)).max() < 0.04

    @chex.variants(with_jit=True, without_jit=True)
    def test_local_binary_patterns_match_scikit_image(self):
        # scikit-image interpolates diagonal neighbours on a circle; one of radius sqrt 2 meets the pixels.
        plane = np.random.default_rng(0).permutation(30 * 300).reshape(30, 300)
        straight, diagonal = (feature.local_binary_pattern(plane, 8, r).astype(np.uint8) for r in (1, 2**0.5))
        expected = straight & 0b01010101 | diagonal & 0b10101010
        found = self.variant(texture.local_binary_patterns)(plane.astype(np.float32))
        np.testing.assert_array_equal(found[2:-2, 2:-2], expected[2:-2, 2:-2])

    @chex.variants(with_jit=True, without_jit=True)
    def test_glbp_is_the_first_principal_component_of_the_patterns(self):
        codes = texture.local_binary_patterns(texture.gabor_means(LIGHTNESS)).reshape(6, -1).astype(float)
        expected = np.linalg.svd(codes - codes.mean(axis=1, keepdims=True), full_matrices=False)[2][0]
        found = np.asarray(self.variant(texture.glbp)(LIGHTNESS))
        assert abs(np.corrcoef(found.ravel(), expected)[0, 1]) > 0.98
        assert (found.mean(), found.std()) == pytest.approx((0, 1), abs=1e-3)

    @chex.variants(with_jit=True, without_jit=True)
    def test_step_strength_is_the_smoothed_gradient(self):
        smooth = ndimage.gaussian_filter(LIGHTNESS, 1, radius=3)
        found = self.variant(edges.step_strength)(LIGHTNESS[None])
        np.testing.assert_allclose(found[1:-1, 1:-1], np.hypot(*np.gradient(smooth))[1:-1, 1:-1], atol=1e-3)


def test_glbp_of_a_constant_image_is_zero():
    assert not texture.glbp(np.full((50, 60), 70, np.float32)).any()


def test_tiles_leave_no_seams():
    lab = colour.to_lab(RGB)
    np.testing.assert_allclose(
        edges.outline_cues(lab), jax.jit(edges.outline_cues)(jnp.asarray(lab)), atol=1e-3
    )


def test_mean_chord_of_a_square_grid_is_its_spacing():
    lines = (np.indices((200, 200)) % 20 == 10).any(axis=0)
    assert mean_chord(lines.astype(float)) == pytest.approx(20, rel=0.06)


@pytest.mark.parametrize("zoom", [1, 2, 4])
def test_grain_size_follows_magnification(pebbles, zoom):
    image = pebbles[0].repeat(zoom, axis=0).repeat(zoom, axis=1)
    assert estimate_grain_size(as_frames(image)) == pytest.approx(36 * zoom, rel=0.3)


def test_count_and_size_are_inverse():
    assert grain_count(512 * 384, size_for_count(512 * 384, 150) - 1e-9) == 150
    assert grain_count(100, 1000) == 1


def test_enlarged_labels_are_nearer_a_disc_than_blocks_are():
    def disc(side):
        return (np.hypot(*(np.indices((side, side)) + 0.5) / side - 0.5) < 0.4).astype(np.int32)

    blocks = disc(20).repeat(5, axis=0).repeat(5, axis=1)
    assert (enlarge_labels(disc(20), (100, 100)) != disc(100)).sum() < 0.85 * (blocks != disc(100)).sum()
