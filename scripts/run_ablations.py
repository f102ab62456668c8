"""The ECPN paper's ablations on simulated stacks, at one small budget, as a Markdown table.

usage: python scripts/run_ablations.py FOLDER [KEY=VALUE ...]

Runs are kept in FOLDER, so the script resumes. Further settings, such as steps=5000, raise the budget.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from skimage import color, feature, filters

from ecpn_jax.extinction import max_image
from ecpn_jax.metrics import (
    matched_counts,
    outline_band,
    outlines,
    pixelwise_counts,
    score_matched,
    score_pixelwise,
)
from ecpn_jax.segmenters import load_segmenter
from ecpn_jax.simulation import Section, simulate
from ecpn_jax.stack import Stack
from ecpn_jax.training.loop import train
from ecpn_jax.training.settings import load_config, preset_names

PAPERS_ROCKS = [
    "quartz_sandstone",
    "cemented_sandstone",
    "quartzite",
    "magnetite_quartzite",
    "micritic_limestone",
]
BUDGET = [
    *("model.stages=3", "model.max_blocks=1", "dtype=auto"),
    *("steps=300", "batch_size=8", "epochs=3", "optimizer.learning_rate=4e-3", "optimizer.warmup_steps=20"),
    *("data.sources=['simulated']", f"data.rocks={PAPERS_ROCKS}", "data.simulated_fields=120"),
    *("data.patch_px=64", "data.resize_width_px=none", "data.validation_share=0"),
]
SEEDS = (0, 1)
THRESHOLDS = np.arange(1, 20) / 20


def sobel(stack: Stack) -> np.ndarray:
    strength = filters.sobel(filters.gaussian(color.rgb2gray(max_image(stack.crossed)), 1))
    return (255 * np.sqrt(strength / strength.max())).astype(np.uint8)


def canny(stack: Stack) -> np.ndarray:
    """Each pixel's strength is the highest of a range of thresholds at which Canny keeps it."""
    grey = color.rgb2gray(max_image(stack.crossed))
    kept = [feature.canny(grey, 1.5, high / 2, high) for high in np.geomspace(0.02, 0.8, 15)]
    return (255 * np.mean(kept, axis=0)).astype(np.uint8)


def scores(sections: list[Section], edges_of: Callable[[Stack], np.ndarray]) -> list[float]:
    """Matched ODS at 2 px, pixelwise ODS, and the edge IoU at that threshold."""
    matched, pixelwise = [], []
    for section in sections:
        edges = edges_of(section.stack)
        matched.append(matched_counts(outlines(section.labels), edges, thresholds=THRESHOLDS))
        pixelwise.append(pixelwise_counts(outline_band(section.labels), edges))
    f = score_pixelwise(np.stack(pixelwise), sum(section.labels.size for section in sections))["ods"]
    return [score_matched(np.stack(matched), thresholds=THRESHOLDS)["ods"], f, f / (2 - f)]


def trained(name: str, seed: int, folder: Path, overrides: list[str]) -> Callable[[Stack], np.ndarray]:
    run = folder / f"{name}-{seed}"
    outcome = train(load_config(name, [*BUDGET, *overrides, f"seed={seed}"]), run)
    if outcome.step < outcome.steps:
        sys.exit("Stopped. The same command resumes.")
    segmenter = load_segmenter("ecpn", {"weights": str(run)})
    return lambda stack: segmenter(stack).edges


def main(folder: Path, overrides: list[str]) -> None:
    unseen = [
        simulate((9, n + 1), shape=(256, 256), rock=rock, grain_size_px=32)
        for n, rock in enumerate(PAPERS_ROCKS * 3)
    ]
    print("| Variant | Matched ODS, 2 px | Pixelwise ODS | Edge IoU |\n|---|---|---|---|")
    for name in ["paper", *(name for name in preset_names() if name.startswith("ablation"))]:
        by_seed = np.array([scores(unseen, trained(name, seed, folder, overrides)) for seed in SEEDS])
        print(
            f"| `{name}` |",
            *(", ".join(f"{x:.3f}" for x in column) + " |" for column in by_seed.T),
            flush=True,
        )
    for baseline in (canny, sobel):
        print(
            f"| {baseline.__name__.title()}, max image |", *(f"{x:.3f} |" for x in scores(unseen, baseline))
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
