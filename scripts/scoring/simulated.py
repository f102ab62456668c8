"""Scores on simulated stacks, by the frames that the model is given."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ecpn_jax.metrics import matched_counts, outlines, score_instances, score_matched
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.simulation import ROCKS, simulate
from ecpn_jax.stack import Stack

ANGLE_SETS_DEG = [(), (0,), (0, 45), (0, 30, 60), (0, 15, 30, 45, 60, 75, 90)]
THRESHOLDS = np.arange(1, 10) / 10


def by_frames(weights: str, _: Path) -> Iterator[list[str]]:
    segmenter = load_segmenter("ecpn", {"weights": weights})
    yield ["Angles (simulated)", "ODS at 2 px", "f1", "ODS, no plane light", "f1, no plane light"]
    for angles_deg in ANGLE_SETS_DEG:
        sections = [
            simulate((8, n + 1), shape=(256, 256), rock=rock, grain_size_px=44, angles_deg=angles_deg)
            for n, rock in enumerate([*ROCKS] * 4)
        ]
        cells = []
        for with_plane in (True, False) if angles_deg else (True,):
            stacks = (
                s.stack if with_plane else Stack(None, s.stack.crossed, s.stack.angles_deg) for s in sections
            )
            pairs = [
                (section.labels, segmenter(stack)) for section, stack in zip(sections, stacks, strict=True)
            ]
            counts = [
                matched_counts(outlines(truth), found.edges, thresholds=THRESHOLDS) for truth, found in pairs
            ]
            f1 = np.mean([score_instances(truth, found.labels)["f1"] for truth, found in pairs])
            cells += [f"{score_matched(np.stack(counts), thresholds=THRESHOLDS)['ods']:.3f}", f"{f1:.3f}"]
        yield [str(len(angles_deg)), *cells]
