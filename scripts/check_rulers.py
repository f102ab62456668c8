"""Draw rulers into public photos, and count how often their scale is found, refused and wrong.

usage: python -m scripts.check_rulers [TRIALS [SEED]]
"""

import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from skimage.draw import polygon2mask

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.rulers import find_ruler
from ecpn_jax.markings.sighting import Sighting
from scripts import drawn_rulers
from scripts.benchmarks.timing import data_folder
from scripts.drawn_rulers import DECOYS, STYLES, Scene

PHOTOS = ["gravel/*/images/*", "more_unlabelled/photos/*"]
SECTIONS = ["unlabelled/troctolite/*", "unlabelled/sandstone/*/*", "sandstone/val/images/*/*"]
# Pixels a centimetre, from the ends of the 10 cm of blocks in magnified crops, and the card's corners.
CARDS = {
    "gravel/train/images/seg_IMG_5208.jpg": (49.16, [(809, 67), (960, 68), (960, 875), (809, 873)]),
    "gravel/val/images/seg_barton_creek.jpg": (37.44, [(166, 752), (400, 750), (395, 1368), (155, 1365)]),
}
TOLERANCE = 0.02


class Trial(NamedTuple):
    """`px_per_cm` is None where there is no ruler."""

    kind: str
    scene: Scene
    px_per_cm: float | None


@cache
def paths(*patterns: str) -> list[Path]:
    found = sorted(path for pattern in patterns for path in data_folder().glob(pattern))
    return [path for path in found if path.is_file() and not any(path.match(card) for card in CARDS)]


def any_photo(rng: np.random.Generator, patterns: list[str] = PHOTOS) -> np.ndarray:
    choices = paths(patterns[rng.integers(len(patterns))])
    return np.asarray(Image.open(choices[rng.integers(len(choices))]).convert("RGB"))


def anywhere(photo: np.ndarray, rng: np.random.Generator) -> tuple[tuple[float, float], float]:
    x, y = rng.uniform(0.35, 0.65, 2) * photo.shape[1::-1]
    return (x, y), rng.uniform(0, 360) if rng.random() < 0.85 else 90.0 * rng.integers(4)


def with_ruler(style: str, rng: np.random.Generator) -> Trial:
    photo = any_photo(rng)
    px_per_cm = 6 * (min(photo.shape[:2]) / 8 / 6) ** rng.random()
    count = int(np.clip(min(photo.shape[:2]) * rng.uniform(0.4, 1.1) / px_per_cm, 7, rng.integers(10, 50)))
    shrink = 1 if style == "hairline" else int(np.clip(160 / px_per_cm, 2, 12))
    picture = drawn_rulers.draw_ruler(style, px_per_cm * shrink, count, rng)
    perspective = rng.uniform(0, 0.05) * (style != "hairline")
    scene = drawn_rulers.lay(photo, picture, *anywhere(photo, rng), shrink, perspective)
    if count >= 12 and style != "five_blocks" and rng.random() < 0.3:
        scene = drawn_rulers.hide_partly(scene, photo, px_per_cm, rng)
    if style != "hairline":
        scene = scene._replace(frame=drawn_rulers.photographed(scene.frame, rng))
    return Trial(style, scene, px_per_cm)


def without_ruler(kind: str, rng: np.random.Generator) -> Trial:
    photo = any_photo(rng, SECTIONS if kind == "section" else PHOTOS)
    if kind in DECOYS:
        picture = drawn_rulers.draw_decoy(kind, 2 * 6 * 8 ** rng.random(), rng)
        photo = drawn_rulers.photographed(
            drawn_rulers.lay(photo, picture, *anywhere(photo, rng), 2).frame, rng
        )
    elif kind == "jpeg":
        photo = drawn_rulers.recompressed(photo, int(rng.integers(5, 30)))
    return Trial(f"none: {kind}", Scene(photo, np.zeros(photo.shape[:2], bool)), None)


def with_card(name: str, rng: np.random.Generator) -> Trial:
    """The real card, cut out, resized to between 6 and 70 px a mark, turned, and laid in another photo."""
    px_per_cm, corners = CARDS[name]
    card = Image.open(data_folder() / name).convert("RGBA")
    card.putalpha(Image.fromarray(polygon2mask(card.size[::-1], np.fliplr(corners))))
    card = card.crop(card.getbbox())
    photo = any_photo(rng)
    wanted = 6 * (min(70, min(photo.shape[:2]) / 14) / 6) ** rng.random()
    height = round(2 * card.height * wanted / px_per_cm)
    picture = card.resize((round(card.width * height / card.height), height), Image.Resampling.LANCZOS)
    scene = drawn_rulers.lay(photo, picture, *anywhere(photo, rng), 2)
    frame = drawn_rulers.recompressed(scene.frame, int(rng.integers(60, 96)))
    return Trial("real card", scene._replace(frame=frame), px_per_cm * height / card.height / 2)


def trial(number: int, seed: int) -> Trial:
    """Every other one has no ruler."""
    rng = np.random.default_rng([seed, number])
    if number % 2:
        kinds = (*DECOYS, "jpeg", "section", "section", *["photo"] * 6)
        return without_ruler(kinds[number // 2 % len(kinds)], rng)
    kinds = (*STYLES, *CARDS)
    kind = kinds[number // 2 % len(kinds)]
    return with_card(kind, rng) if kind in CARDS else with_ruler(kind, rng)


def px_per_cm_of(sighting: Sighting) -> float:
    return float(10 * np.hypot(*np.subtract(sighting.end, sighting.start)) / sighting.length_mm)


def cover_of(sighting: Sighting, body: np.ndarray) -> tuple[float, float]:
    """The share of the body that is outlined, and the area outlined beside it, as a share of the body."""
    masks = [polygon2mask(body.shape, outline[:, ::-1] - 0.5) for outline in sighting.outlines]
    outlined = np.any(masks, axis=0)
    return (outlined & body).sum() / body.sum(), (outlined & ~body).sum() / body.sum()


def real_cards() -> Iterator[str]:
    for name, (px_per_cm, _) in CARDS.items():
        found = px_per_cm_of(find_ruler(np.asarray(Image.open(data_folder() / name)), 10))
        yield f"{name}: {found:.2f} px a cm, {found / px_per_cm - 1:+.2%}"


def main(count: int = 400, seed: int = 0) -> None:
    print(*real_cards(), sep="\n")
    outcomes, errors, covers, seconds = defaultdict(list), [], [], 0.0
    for number in range(count):
        kind, scene, truth = trial(number, seed)
        started = time.process_time()
        try:
            sighting = find_ruler(scene.frame, 10)
        except EcpnError:
            sighting = None
        seconds += time.process_time() - started
        error = abs(px_per_cm_of(sighting) / truth - 1) if sighting and truth else np.inf
        outcome = "refused" if not sighting else "found" if error <= TOLERANCE else "wrong"
        outcomes[kind].append(outcome)
        if truth:
            size = "6 to 10" if truth < 10 else "10 to 30" if truth < 30 else "over 30"
            outcomes[f"with {size} px a cm"].append(outcome)
        if sighting and outcome == "found":
            errors.append(error)
            covers.append(cover_of(sighting, scene.body))
    for kind, each in sorted(outcomes.items()):
        print(f"{kind:24}", *(f"{each.count(word):4} {word}" for word in ("found", "refused", "wrong")))
    covered, beside = np.transpose(covers)
    print(f"error: median {np.median(errors):.2%}, worst {max(errors):.2%}; {seconds / count:.2f} s a trial")
    print(f"body outlined: median {np.median(covered):.1%}, over 95% in {np.mean(covered > 0.95):.0%}")
    print(f"area beside it: median {np.median(beside):.0%}, nine in ten under {np.quantile(beside, 0.9):.0%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
