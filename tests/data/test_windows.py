"""Cutting and pasting, on the host and on the device."""

import functools
import itertools

import jax
import numpy as np
import pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec
from scipy import ndimage

from ecpn_jax.data import resident
from ecpn_jax.data.canvas import Canvas
from ecpn_jax.data.cutting import Cut, cut_from_disk
from ecpn_jax.data.pasting import pasted
from ecpn_jax.data.sampling import Paste, Plan, Windows
from ecpn_jax.data.stored import store
from ecpn_jax.training.feeding import batches

SIDE = 24
paste = jax.jit(functools.partial(pasted, most_grains=1000))


def canvas(height, width):
    """Noise, under square grains of 3 px of which every seventh is missing."""
    rng, (rows, columns) = np.random.default_rng(height), np.indices((height, width)) // 3
    labels = (rows * 15 + columns).astype("i4")
    return Canvas(
        rng.integers(256, size=(height, width, 3), dtype="u1"),
        labels * (labels % 7 > 0),
        rng.uniform(5, 9, (height, width)).astype("f2"),
        rng.random((height, width)) < 0.5,
    )


@pytest.mark.parametrize(("top", "left", "turns"), [(2, 3, 0), (-5, 20, 1), (-9, -30, 2), (10, -1, 3)])
def test_a_cut_is_numpys_mirrored_and_turned_crop(tmp_path, top, left, turns):
    whole = canvas(27, 11)
    window = cut_from_disk(Cut(store(whole, tmp_path / "canvas"), top, left, turns), SIDE)
    for got, array in zip(window, whole, strict=True):
        padded = np.pad(array, [(50, 50), (50, 50), (0, 0)][: array.ndim], "symmetric")
        np.testing.assert_array_equal(got, np.rot90(padded[50 + top :, 50 + left :][:SIDE, :SIDE], turns))


def test_pasted_grains_come_whole_with_a_soft_rim_and_shrink_those_below():
    below, donor = canvas(SIDE, SIDE), canvas(40, 40).map(lambda array: array[1 : SIDE + 1, 2 : SIDE + 2])
    result = jax.device_get(paste(below, donor, np.float32(0.3), np.uint32(5)))
    new = result.labels > below.labels.max()
    chosen = np.unique(donor.labels[new])
    np.testing.assert_array_equal(new, np.isin(donor.labels, chosen))
    assert len(chosen) / len(np.unique(donor.labels)) == pytest.approx(0.3, abs=0.12)
    np.testing.assert_array_equal(
        result.labels, np.where(new, donor.labels + below.labels.max(), below.labels)
    )
    cover = ndimage.gaussian_filter(new * 1.0, 0.6, radius=1)[..., None]
    np.testing.assert_allclose(result.frames, cover * donor.frames + (1 - cover) * below.frames, atol=0.7)
    left = ndimage.mean(~new, below.labels, below.labels)
    wanted = np.where(new, donor.diameters_px, below.diameters_px * np.sqrt(left))
    np.testing.assert_allclose(result.diameters_px, wanted, rtol=1e-3)
    np.testing.assert_array_equal(result.corrected, below.corrected & ~new)


@pytest.mark.parametrize("room_bytes", [0, 10**6])
def test_batches_hold_their_plans_wherever_the_data_is_kept(tmp_path, monkeypatch, room_bytes):
    monkeypatch.setattr(resident, "_PIECE_PIXELS", 500)
    canvases = [store(canvas(side, 31), tmp_path / str(side)) for side in (9, 40, 25)]

    def plan(n):
        cuts = [Cut(canvases[n % 3], n - 12 + 4 * layer, 20 - n, layer) for layer in range(1 + n % 4)]
        return Plan(cuts[0], tuple(Paste(donor, 0.4, n) for donor in cuts[1:]))

    def made_alone(n):
        window = cut_from_disk(plan(n).base, SIDE)
        for donor, share, seed in plan(n).pastes:
            window = paste(window, cut_from_disk(donor, SIDE), np.float32(share), np.uint32(seed))
        return window

    sharding = NamedSharding(Mesh(np.array(jax.devices()), "data"), PartitionSpec("data"))
    _, batch = batches(Windows(plan, SIDE, canvases), range(1, 3), 10, sharding, room_bytes)
    for got, *wanted in zip(batch, *map(made_alone, range(20, 30)), strict=True):
        np.testing.assert_array_equal(got, wanted)


def test_data_whose_pixels_an_int32_cannot_number_stays_on_the_host(tmp_path):
    slide = store(canvas(3, 3), tmp_path / "canvas")._replace(height=30_000, width=30_000)
    assert resident.fits([slide] * 2, 10**12)
    assert not resident.fits([slide] * 3, 10**12)
    assert not resident.fits([slide], 10**9)


def test_a_square_is_mostly_labelled_as_its_pixels_say(tmp_path):
    known = np.random.default_rng(0).random((5, 70)).repeat(16, 0).repeat(16, 1) < 0.5
    stored = store(canvas(*known.shape)._replace(labels=known - 1), tmp_path / "canvas")
    for top, left in itertools.product(range(-32, 80, 16), range(-32, 1120, 16)):
        square = known[max(top, 0) : top + 48, max(left, 0) : left + 48]
        assert stored.is_mostly_labelled(top, left, 48) == (square.mean() > 0.5)
