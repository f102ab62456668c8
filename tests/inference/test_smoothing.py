import numpy as np
import pytest
from skimage.measure import label, perimeter_crofton

from ecpn_jax.inference.smoothing import smooth_outlines
from ecpn_jax.simulation import fabric


def ragged(labels, seed):
    places = np.indices(labels.shape) + np.random.default_rng(seed).integers(-1, 2, (2, *labels.shape))
    return labels[*(place.clip(0, side - 1) for place, side in zip(places, labels.shape, strict=True))]


@pytest.mark.parametrize("radius_px", [12, 40, 120])
def test_a_ragged_disc_gets_a_circles_perimeter_and_keeps_its_area(radius_px):
    labels = ragged((np.hypot(*np.indices((260, 260)) - 130) < radius_px).astype("i4"), 0)
    assert perimeter_crofton(labels) > 1.3 * 2 * np.pi * radius_px
    area_px = labels.sum()
    smooth_outlines(labels)
    assert perimeter_crofton(labels) == pytest.approx(2 * np.pi * radius_px, rel=0.05)
    assert labels.sum() == pytest.approx(area_px, rel=0.03)


def test_corners_stay_and_so_do_grains_on_the_frame():
    square = np.pad(np.ones((60, 60), "i4"), ((0, 10), (10, 10)))
    smooth_outlines(labels := square.copy())
    assert np.count_nonzero(labels != square) <= 6
    assert labels[0, 10:70].all()


@pytest.mark.parametrize("seed", range(3))
def test_each_grain_is_one_piece_within_the_mask(seed):
    mask = np.random.default_rng(seed).random((120, 150)) > 0.01
    labels = ragged(fabric(seed, shape=mask.shape, rock="quartzite", grain_size_px=25), seed) * mask
    smooth_outlines(labels, mask)
    assert label(labels, connectivity=1).max() == len(np.unique(labels[labels > 0]))
    assert not labels[~mask].any()
