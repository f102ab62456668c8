"""How many grains are found in a patch of simulated fines that is pasted into a real, coarse picture."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np

from ecpn_jax.inference.maps import grain_areas
from ecpn_jax.io.images import read_image
from ecpn_jax.metrics.overlaps import best_ious
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.simulation import simulate
from ecpn_jax.stack import Segmenter, Stack
from scripts.scoring.labelled import fields
from scripts.scoring.stability import scaled

SIDE_PX, PATCHES_PX, CONTRASTS, GRAINS_PX = 1000, (130, 300), (1, 0.5), (12, 20)
LEAST_AREA_PX, UNSEEN_SEED = 80, 4000


def fines(weights: str, data: Path) -> Iterator[list[str]]:
    segmenter, rng = load_segmenter("ecpn", {"weights": weights}), np.random.default_rng(UNSEEN_SEED)
    cobbles = scaled(read_image(data / "gravel/val/images/seg_barton_creek.jpg")[0], 1.6)
    hosts = [(cobbles, "river_gravel")] * 2
    hosts += [(stack.frames[0], "quartz_sandstone") for stack, _ in fields(data / "sandstone/val")]
    yield ["Patch", "contrast", "alone", "in the picture", "with no tile spared"]
    for patch_px, contrast in itertools.product(PATCHES_PX, CONTRASTS):
        shares = [_shares_found(segmenter, rng, *host, patch_px, contrast) for host in hosts]
        yield [f"{patch_px} px", f"{contrast:.0%}", *(f"{share:.2f}" for share in np.mean(shares, axis=0))]


def _shares_found(
    segmenter: Segmenter, rng: np.random.Generator, host: np.ndarray, rock: str, side_px: int, contrast: float
) -> list[float]:
    seed, grain_px = int(rng.integers(1 << 30)), rng.uniform(*GRAINS_PX)
    bed = simulate(seed, shape=(side_px, side_px), rock=rock, grain_size_px=grain_px, angles_deg=())
    colour = bed.stack.frames[0].mean(axis=(0, 1))
    patch = (colour + contrast * (bed.stack.frames[0] - colour)).astype(np.uint8)
    disc = np.hypot(*np.indices((side_px, side_px)) - (side_px - 1) / 2) < side_px / 2
    truth = bed.labels * disc
    judged = grain_areas(truth) >= LEAST_AREA_PX
    judged[[0, *np.intersect1d(truth, bed.labels[~disc])]] = False

    top, left = rng.integers(SIDE_PX - side_px, size=2)
    picture, box = host[:SIDE_PX, :SIDE_PX].copy(), np.s_[top : top + side_px, left : left + side_px]
    picture[box][disc] = patch[disc]
    found = [segmenter(Stack(patch)).labels, segmenter(Stack(picture)).labels[box]]
    with mock.patch("ecpn_jax.inference.sparing._FEWEST_SPARED", math.inf):
        found.append(segmenter(Stack(picture)).labels[box])
    return [float(np.mean(best_ious(truth, labels)[0][judged] > 0.5)) for labels in found]
