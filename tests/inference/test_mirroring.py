import numpy as np

from ecpn_jax import Stack
from ecpn_jax.inference.mirroring import mirrored

PHOTO = np.random.default_rng(0).integers(1, 256, (40, 50, 3), dtype="u1")


def test_a_straight_border_gives_numpys_symmetric_padding():
    filled = mirrored(Stack(PHOTO, mask=np.indices((40, 50))[1] < 30))
    np.testing.assert_array_equal(filled.plane, np.pad(PHOTO[:, :30], ((0, 0), (0, 20), (0, 0)), "symmetric"))


def test_any_mask_is_filled_from_within_and_keeps_its_own_pixels():
    rng = np.random.default_rng(0)
    for radius_px in (0.9, 3, 10, 25):
        mask = np.hypot(*(np.indices((40, 50)) - rng.integers(40, size=(2, 1, 1)))) < radius_px
        filled = mirrored(Stack(PHOTO * mask[..., None], mask=mask)).plane
        assert filled.all()
        np.testing.assert_array_equal(filled[mask], PHOTO[mask])
