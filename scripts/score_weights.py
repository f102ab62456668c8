"""The model card's tables: real images, simulated stacks by their frames, and the stability of D50.

usage: python scripts/score_weights.py DATA [WEIGHTS]
"""

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from ecpn_jax.grains import measure_grains
from ecpn_jax.io.images import read_image
from ecpn_jax.io.labelled import find_labelled, read_truth
from ecpn_jax.metrics import matched_counts, outlines, score_instances, score_matched
from ecpn_jax.reading import read_sample
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.simulation import ROCKS, simulate
from ecpn_jax.stack import Segmenter, Stack

ANGLE_SETS_DEG = [(), (0,), (0, 45), (0, 30, 60), (0, 15, 30, 45, 60, 75, 90)]
THRESHOLDS = np.arange(1, 10) / 10
FEWEST_GRAINS = 200


def scaled(photo: np.ndarray, zoom: float) -> np.ndarray:
    size = round(zoom * photo.shape[1]), round(zoom * photo.shape[0])
    return np.asarray(Image.fromarray(photo).resize(size, Image.Resampling.LANCZOS))


CHANGES: dict[str, tuple[float, Callable[[np.ndarray], np.ndarray]]] = {
    "doubled": (2, lambda photo: scaled(photo, 2)),
    "halved": (0.5, lambda photo: scaled(photo, 0.5)),
    "turned": (1, np.rot90),
    "two rows cropped": (1, lambda photo: photo[2:]),
}


def real_images(segmenter: Segmenter, data: Path) -> Iterator[list[str]]:
    yield ["Set", "f1", "covering", "d50_error"]
    for name, partial in (("gravel/val", False), ("sandstone/val", True), ("sandstone/turned", True)):
        scores = [
            score_instances(
                read_truth(pair.label_path).labels,
                segmenter(read_sample(pair.sample).stack).labels,
                partial=partial,
            )
            for pair in find_labelled(data / name)
        ]
        yield [name, *(f"{np.mean([s[key] for s in scores]):.3f}" for key in ("f1", "covering", "d50_error"))]


def by_frames(segmenter: Segmenter, _: Path) -> Iterator[list[str]]:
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


def stability(segmenter: Segmenter, data: Path) -> Iterator[list[str]]:
    def d50_px(photo: np.ndarray) -> tuple[float, int]:
        table = measure_grains(segmenter(Stack(np.ascontiguousarray(photo))).labels)
        b_axis, area = (table[column][np.argsort(table["b_axis_px"])] for column in ("b_axis_px", "area_px2"))
        return float(np.interp(0.5, (area.cumsum() - area / 2) / area.sum(), b_axis)), len(area)

    yield ["Change of D50 by area", "grains", *CHANGES]
    for path in sorted((data / "gravel/val/images").iterdir()):
        photo = read_image(path)[0]
        d50, grains = d50_px(photo)
        if grains >= FEWEST_GRAINS:
            shifts = (d50_px(change(photo))[0] / zoom / d50 - 1 for zoom, change in CHANGES.values())
            yield [path.stem, str(grains), *(f"{shift:+.1%}" for shift in shifts)]


def main(data: str, weights: str = "default") -> None:
    segmenter = load_segmenter("ecpn", {"weights": weights})
    for table in (real_images, stability, by_frames):
        for number, cells in enumerate(table(segmenter, Path(data))):
            print(
                "|", " | ".join(cells), "|" + ("\n" + "|---" * len(cells) + "|") * (number == 0), flush=True
            )
        print()


if __name__ == "__main__":
    main(*sys.argv[1:3])
