"""Burn random scale bars and captions into public photos, and see how they are found.

usage: python -m scripts.check_bars [TRIALS [SEED [FONT_FOLDER]]]

Every other trial has no bar. Without a folder of .ttf files, only Pillow's own font is tried.
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.bars import find_bar
from ecpn_jax.markings.imprints import find_imprints
from scripts.benchmarks.timing import data_folder
from scripts.burning import (
    CAPTIONS,
    LABELS,
    ORANGE,
    WHITE,
    Burnt,
    Design,
    burn_bar,
    burn_caption,
    covered_by,
    random_design,
    resaved,
    with_data_strip,
)

SETS = [
    "gravel/*/images/*",
    "mineral_classes/images/*",
    "more_unlabelled/dolomite/*",
    "more_unlabelled/loose_sand_wide/*/*",
    "more_unlabelled/photos/*",
    "powder/*/images/*",
    "sandstone/*/images/*/*",
    "unlabelled/sandstone/*/*",
    "unlabelled/troctolite/*",
]
# These show a bar, a card or text of their own.
MARKED = ("seg_202", "seg_IMG_5208", "seg_barton", "10a/xpl", "4a/xpl", "7a/xpl", "norway_3/xpl")
UNUSUAL_FONTS = ("Italic", "Oblique", "Math", "Light")


def outcome(frame: np.ndarray, length_mm: float, truth: Burnt | None) -> tuple[str, float | None]:
    """Also gives the relative error. Right is within 2%, whether ticks were meant to count or not."""
    try:
        sighting = find_bar(frame, length_mm)
    except EcpnError as error:
        return "refused for its label" if "label reads" in str(error) else "refused", None
    if sighting is None:
        return "none", None
    if truth is None:
        return "wrong", None
    found_px = float(np.hypot(*np.subtract(sighting.end, sighting.start)))
    miss = max(abs(found_px / (truth.length_px + ticks_px) - 1) for ticks_px in (0, truth.ticks_px))
    return "right" if miss <= 0.02 else "wrong by 2 to 5%" if miss <= 0.05 else "wrong", miss


def masking(burnt: Burnt) -> str:
    covered = covered_by(find_imprints(burnt.frame), burnt.drawn.shape)
    share = covered[burnt.drawn].mean()
    return "whole" if share > 0.95 else "part" if share > 0 else "missed"


def try_marks(
    rng: np.random.Generator, photo: np.ndarray, design: Design
) -> tuple[dict[str, str], float | None]:
    burnt = burn_bar(photo, design)
    result, miss = outcome(burnt.frame, LABELS[design.label], burnt)
    is_labelled = design.side != "none"
    results = {"bar": result, f"masked, {'labelled' if is_labelled else 'lone'} bar": masking(burnt)}
    if is_labelled and result == "right":
        other_mm = rng.choice(sorted(set(LABELS.values()) - {LABELS[design.label]}))
        is_refused = outcome(burnt.frame, other_mm, None)[0].startswith("refused")
        results["another length typed"] = "refused" if is_refused else "not noticed"
    ink = ORANGE if design.backing == "none" and rng.random() < 0.3 else design.ink
    caption = replace(design, label=str(rng.choice(CAPTIONS)), ink=ink)
    results["masked, caption"] = masking(burn_caption(photo, caption))
    if design.style not in ("alternating", "chequered") and photo.shape[1] > 40 * design.font_px:
        strip = with_data_strip(photo, replace(design, ink=WHITE, is_vertical=False))
        results["masked, data strip"] = masking(strip)
        results["bar in a data strip"] = outcome(strip.frame, LABELS[design.label], strip)[0]
    return results, miss


def main(trials: int, seed: int, fonts: list[Path | None]) -> None:
    sets = [
        [path for path in sorted(data_folder().glob(files)) if not any(m in path.as_posix() for m in MARKED)]
        for files in SETS
    ]
    counts: dict[str, Counter[str]] = {}
    misses = []
    for trial in range(trials):
        rng = np.random.default_rng([seed, trial])
        paths = sets[rng.integers(len(sets))]
        photo = np.rot90(np.asarray(Image.open(paths[rng.integers(len(paths))]).convert("RGB")), trial // 2)
        design = random_design(rng, photo.shape, fonts)
        if trial % 2:
            frame = resaved(photo, design)
            masked = "something" if find_imprints(frame) else "nothing"
            results = {"no bar": outcome(frame, 0.2, None)[0], "masked, bare photo": masked}
        else:
            results, miss = try_marks(rng, photo, design)
            misses += [] if miss is None else [miss]
        for name, result in results.items():
            counts.setdefault(name, Counter())[result] += 1
            if result.startswith(("wrong", "refused for")):
                print(f"trial {trial}, {name}: {result}: {design}")
    for name, counter in sorted(counts.items()):
        print(f"{name} ({counter.total()}): {dict(counter.most_common())}")
    print(
        "error of the length, median and 95th percentile: {:.2%}, {:.2%}".format(
            *np.percentile(misses, [50, 95])
        )
    )


if __name__ == "__main__":
    files = sorted(Path(sys.argv[3]).rglob("*.ttf")) if len(sys.argv) > 3 else []
    usual = [path for path in files if not any(word in path.name for word in UNUSUAL_FONTS)]
    main(int(sys.argv[1]) if sys.argv[1:] else 600, int(sys.argv[2]) if sys.argv[2:] else 0, [None, *usual])
