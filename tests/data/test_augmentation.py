import functools

import jax
import numpy as np
from scipy import ndimage

from ecpn_jax.data.augmentation import AugmentConfig, augment, warp
from ecpn_jax.data.canvas import Canvas
from ecpn_jax.models import PRESETS
from ecpn_jax.simulation import fabric

LABELS = fabric(0, shape=(48, 48), grain_size_px=16)
SHADED = Canvas(
    np.repeat(np.uint8(40 + 10 * (LABELS % 20))[..., None], 12, axis=2),
    LABELS,
    np.full((48, 48), 16, "f2"),
    LABELS == 3,
)


def patches(window, **settings):
    one = functools.partial(augment, window=jax.device_put(window), patch_px=32, model=PRESETS["tiny"])
    keys = jax.random.split(jax.random.key(0), 64)
    return jax.device_get(jax.jit(jax.vmap(functools.partial(one, config=AugmentConfig(**settings))))(keys))


def test_warp_equals_scipys_affine_transform():
    window = SHADED._replace(frames=np.random.default_rng(0).integers(256, size=(48, 48, 3), dtype="u1"))
    motion = np.array([[1.1, -0.9], [0.9, 1.1]], "f4")
    offset = 23.5 - motion @ [15.5, 15.5]
    wanted = ndimage.affine_transform(
        window.frames[..., 1] * 1.0, motion, offset, (32, 32), order=1, mode="mirror"
    )
    patch = jax.jit(warp, static_argnums=2)(window, motion, 32)
    np.testing.assert_allclose(patch.frames[..., 1], wanted, atol=0.01)
    np.testing.assert_allclose(patch.diameters_px, 16 / np.hypot(1.1, 0.9), rtol=1e-5)


def test_labels_stay_on_their_pixels_and_every_mix_of_light_occurs():
    batch = patches(SHADED, colour=0)
    brightest = 255 * batch.frames.max(axis=(1, 4))
    assert np.median(np.abs(brightest - (40 + 10 * (batch.labels % 20))), axis=(1, 2)).max() < 0.5
    shown = {tuple(row) for row in batch.frames.any(axis=(2, 3, 4)).tolist()}
    assert shown == {(1, 1, 1, 1), (1, 0, 0, 0), (0, 1, 1, 1)}


def test_optics_soften_some_patches_and_sharpen_others():
    plain, changed = (patches(SHADED, colour=0, optics=optics).frames.max(axis=1) for optics in (0, 1))
    sharpness = [
        np.abs(np.diff(np.log(frames + 0.01), axis=1)).max(axis=(1, 2, 3)) for frames in (plain, changed)
    ]
    assert min(sharpness[1] / sharpness[0]) < 0.7 < 1.3 < max(sharpness[1] / sharpness[0])


def test_a_photo_is_never_dropped_and_gains_no_crossed_frames():
    batch = patches(SHADED._replace(frames=SHADED.frames * np.uint8(np.arange(12) < 3)))
    assert (batch.frames.any(axis=(2, 3, 4)) == [1, 0, 0, 0]).all()
    assert 0 <= batch.frames.min() < batch.frames.max() <= 1
