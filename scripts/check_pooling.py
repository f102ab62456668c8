"""See whether pooled quarters give a photo's D50, and how often a simulated site's intervals hold the truth.

usage: python -m scripts.check_pooling labels
       python -m scripts.check_pooling model CACHE_FOLDER
       python -m scripts.check_pooling tables|images|other-beds [TRIALS [SEED]]
"""

import itertools
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

import ecpn_jax
from ecpn_jax.grains import Conventions, measure_grains
from ecpn_jax.grains.pooling import Field, pool
from ecpn_jax.grains.summary import HEADLINE_PERCENTS
from scripts.benchmarks.timing import data_folder
from scripts.simulated_sites import Site, coverage

WEIGHTINGS = ("area", "number", "grid")
FIELDS, BETWEEN, GRAINS = (2, 3, 5, 10, 30), (0, 0.1, 0.3), (20, 100, 500)
OTHER_BEDS = {
    "well sorted": ((0.0, 0.3, 0.6),),
    "poorly sorted": ((-0.5, 0.7, 0.6),),
    "two modes": ((-0.4, 0.25, 0.25), (0.7, 0.3, 0.4)),
}


def parts_of(picture: np.ndarray, halve: Callable[[np.ndarray], np.ndarray]) -> list[np.ndarray]:
    """The whole, its four quarters, and those again at half the resolution."""
    height, width = (side // 4 * 2 for side in picture.shape[:2])
    quarters = [picture[y : y + height, x : x + width] for y in (0, height) for x in (0, width)]
    return [picture[: 2 * height, : 2 * width], *quarters, *map(halve, quarters)]


def true_parts() -> Iterator[tuple[str, list[np.ndarray]]]:
    for path in sorted(data_folder().glob("gravel/*/labels/*")):
        yield path.stem, parts_of(np.maximum(tifffile.imread(path), 0), lambda labels: labels[::2, ::2])


def model_parts(cache: Path) -> Iterator[tuple[str, list[np.ndarray]]]:
    cache.mkdir(parents=True, exist_ok=True)
    for path in sorted(data_folder().glob("gravel/*/images/*")):
        if not (kept := cache / f"{path.stem}.npz").exists():
            photo = np.asarray(Image.open(path).convert("RGB"))
            parts = parts_of(photo, lambda part: np.asarray(Image.fromarray(part).reduce(2)))
            np.savez_compressed(kept, *(ecpn_jax.segment(part).labels for part in parts))
        yield path.stem, list(np.load(kept).values())


def check_quarters(photos: Iterable[tuple[str, list[np.ndarray]]]) -> None:
    print(
        "D50 of the quarters over the whole's, in %. Halved: the worst of the four, at the coarser cut-off."
    )
    print("| Photo | Grains | Area | halved | Number | halved |\n|---|---|---|---|---|---|")
    for name, parts in photos:
        whole, *quarters = fields_of(parts)
        halved = np.array(
            [d50_errors(whole, [*quarters[:at], quarters[4 + at], *quarters[at + 1 : 4]]) for at in range(4)]
        )
        worst = halved[np.abs(halved).argmax(axis=0), [0, 1]]
        errors = np.column_stack([d50_errors(whole, quarters[:4]), worst]).ravel()
        print(f"| {name} | {len(whole.grains['label'])} |", " | ".join(f"{e:+.1f}" for e in errors), "|")


def fields_of(parts: list[np.ndarray]) -> list[Field]:
    return [
        Field(measure_grains(labels, pixel_size_mm=size), labels.size, size, Conventions().cutoff(size))
        for labels, size in zip(parts, [1.0] * 5 + [2.0] * 4, strict=True)
    ]


def d50_errors(whole: Field, parts: list[Field]) -> list[float]:
    pooled = pool(parts, Conventions()).summary
    alone = pool([whole._replace(cutoff=pooled["cutoff_mm"])], Conventions()).summary
    return [100 * (pooled[name] / alone[name] - 1) for name in ("d50_area_mm", "d50_number_mm")]


def check_coverage(sites: list[Site], sample: Callable[..., list[Field]], trials: int, seed: int) -> None:
    print(
        f"Simulated: % of {trials} intervals that hold the truth, for D{HEADLINE_PERCENTS}. * misses 92-98."
    )
    print("| Fields | Between | Grains |", " | ".join(WEIGHTINGS), "|\n|---|---|---|---|---|---|")
    rng, found = np.random.default_rng(seed), []
    for site in sites:
        found.append(100 * coverage(site, (sample(site, rng) for _ in range(trials)), WEIGHTINGS))
        cells = (" ".join(f"{c:.1f}{'' if 92 <= c <= 98 else '*'}" for c in row) for row in found[-1])
        print(f"| {site.fields} | {site.between} | {site.grains} |", " | ".join(cells), "|", flush=True)
    for name, covered in zip(WEIGHTINGS, np.swapaxes(found, 0, 1), strict=True):
        print(
            f"By {name}: mean {covered.mean():.1f}, from {covered.min():.1f} to {covered.max():.1f};",
            f"of {covered.size}, {np.sum(covered < 92)} under and {np.sum(covered > 98)} over",
        )


def main(check: str = "", *arguments: str) -> None:
    if check == "labels":
        return check_quarters(true_parts())
    if check == "model" and arguments:
        return check_quarters(model_parts(Path(arguments[0])))
    trials, seed = map(int, (*arguments, *("500", "0")[len(arguments) :]))
    designs = list(itertools.product(FIELDS, GRAINS, BETWEEN))
    if check == "tables":
        check_coverage([Site(*design) for design in designs], Site.tables, trials, seed)
    elif check == "images":
        sites = [Site(*design) for design in ((2, 50, 0.1), (3, 50, 0), (5, 20, 0.3), (10, 20, 0.1))]
        check_coverage(sites, Site.images, trials, seed)
    elif check == "other-beds":
        for name, modes in OTHER_BEDS.items():
            print(name)
            check_coverage([Site(*design, modes) for design in designs], Site.tables, trials, seed)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
