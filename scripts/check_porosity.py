"""How well porosity is found: against labelled pores, on what has none, and on simulated sections.

python -m scripts.check_porosity "$ECPN_TEST_DATA"
"""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import tifffile
from PIL import Image

from ecpn_jax.pores import dye
from ecpn_jax.pores.finding import find_epoxy
from ecpn_jax.simulation import KINDS, simulate
from ecpn_jax.stack import Stack
from scripts.recolouring import (
    BLUE_STONES,
    CAMERAS,
    DARK_GRAINS,
    IN_SECTIONS,
    ON_PHOTOS,
    with_dark_grains,
    with_gypsum_plate,
)

_PORE_CLASS = 2
# The rules were chosen on the first, and not on the second.
_SEEDS = (range(2000, 2380), range(5000, 5380))
PHOTOS = ("gravel/*/images/*", "more_unlabelled/photos/*", "ore/val/images/*", "powder/*/images/*")
CROSSED = ("sandstone/*/images/*/xpl*", "*unlabelled/*/*/xpl*", "unlabelled/*/*XPL*", "*/dolomite/*")
DYED = ("sandstone/*/images/*", "unlabelled/sandstone/*", "more_unlabelled/loose_sand_wide/*")


def found(data: Path, *patterns: str) -> list[Path]:
    return [path for pattern in patterns for path in sorted(data.glob(pattern))]


def picture(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def section(folder: Path) -> Stack:
    """Its frames are not aligned, but lie within some 10 px."""
    return Stack(picture(folder / "ppl.jpg"), tuple(map(picture, found(folder, "xpl*"))))


def porosity_percent(stack: Stack, labels: np.ndarray | None = None) -> float:
    """NaN without dye."""
    epoxy = find_epoxy(stack, labels)
    if epoxy is None:
        return np.nan
    return 100 * (epoxy.pores if epoxy.margin is None else epoxy.pores[~epoxy.margin]).mean()


def labelled(data: Path) -> list[tuple[Stack, np.ndarray]]:
    """Sections, and the pores that people labelled in them."""
    return [
        (Stack(picture(path)), tifffile.imread(data / "mineral_classes/classes" / path.name) == _PORE_CLASS)
        for path in found(data, "mineral_classes/images/*")
    ]


def errors_points(cases: Iterable[tuple[Stack, np.ndarray]]) -> np.ndarray:
    return np.array([porosity_percent(stack) - 100 * pores.mean() for stack, pores in cases])


def _quarters(shape: tuple[int, ...]) -> list[tuple[slice, slice]]:
    down, across = ((slice(side // 2), slice(side // 2, None)) for side in shape[:2])
    return [(rows, columns) for rows in down for columns in across]


def _print_errors(name: str, errors: np.ndarray) -> None:
    sizes = np.abs(errors)
    print(
        f"{name}: {np.isnan(errors).sum()} of {len(errors)} empty; off by {np.nanmean(sizes):.2f} points,"
        f" at most {np.nanmax(sizes):.1f}, bias {np.nanmean(errors):+.2f}"
    )


def _print_false(name: str, stacks: Iterable[Stack]) -> None:
    _print_numbered(name, np.array([porosity_percent(stack) for stack in stacks]))


def _print_numbered(name: str, percents: np.ndarray) -> None:
    numbered, large = np.isfinite(percents).sum(), np.sum(percents >= 1)
    print(f"{name}: {numbered} of {len(percents)} get a number, {large} of 1% or more")


def check_labelled(data: Path) -> None:
    cases = labelled(data)
    _print_errors("labelled pores", errors_points(cases))
    shares, errors = np.arange(0.3, 0.61, 0.025), []
    for share in shares:
        with mock.patch.object(dye, "PORE_DENSITY_SHARE", share):
            errors.append(errors_points(cases))
    sizes = np.abs(errors)
    best_for_others = (sizes.sum(axis=1, keepdims=True) - sizes).argmin(axis=0)
    print(f"best PORE_DENSITY_SHARE: {shares[sizes.sum(axis=1).argmin()]:.3f}")
    _print_errors("fitted without each in turn", np.array(errors)[best_for_others, np.arange(len(cases))])
    parts = [(Stack(stack.frames[0][q]), pores[q]) for stack, pores in cases for q in _quarters(pores.shape)]
    _print_errors("their quarters", errors_points(parts))


def check_steadiness(data: Path) -> None:
    stacks = [stack for stack, _ in labelled(data)] + [section(folder) for folder in found(data, *DYED)]
    before = np.array([porosity_percent(stack) for stack in stacks])
    changes = {name: lambda stack, camera=camera: stack.map(camera) for name, camera in CAMERAS.items()}
    for name, change in {"plane light alone": lambda stack: replace(stack, crossed=()), **changes}.items():
        _print_errors(
            f"dyed sections, {name}", [porosity_percent(change(stack)) for stack in stacks] - before
        )


def check_dark_grains(data: Path) -> None:
    stacks = [stack for stack, _ in labelled(data)] + [section(folder) for folder in found(data, *DYED[:2])]
    dyed = [(stack, epoxy.pores) for stack in stacks if (epoxy := find_epoxy(stack))]
    for name, passes in DARK_GRAINS.items():
        darkened = (
            (replace(stack, plane=with_dark_grains(stack.frames[0], ~pores, passes)), pores)
            for stack, pores in dyed
            if pores.mean() > 0.03
        )
        _print_errors(f"dyed sections, with dark {name} grains", errors_points(darkened))


def _varied(paths: list[Path]) -> Iterator[Stack]:
    for whole in map(picture, paths):
        step = -(-max(whole.shape) // 1000)
        yield from (Stack(camera(whole[::step, ::step])) for camera in CAMERAS.values())
        yield from (Stack(whole[quarter]) for quarter in _quarters(whole.shape))


def check_undyed(data: Path) -> None:
    stained = found(data, "more_unlabelled/single_grains/*")
    _print_false("undyed, some with stained carbonate", map(section, stained))
    sets = {
        "photos": found(data, *PHOTOS),
        "crossed polars as plane light": found(data, *CROSSED),
        "undyed, plane light alone": [folder / "ppl.jpg" for folder in stained],
    }
    for name, paths in sets.items():
        _print_false(name, (Stack(picture(path)) for path in paths))
        _print_false("  by other cameras, and in quarters", _varied(paths))


def check_decoys(data: Path) -> None:
    rng = np.random.default_rng(1)

    def labels_of(image: Path) -> np.ndarray:
        return tifffile.imread(image.parents[1] / "labels" / f"{image.stem}.tif")

    photos = [(picture(path), labels_of(path)) for path in found(data, PHOTOS[0])]
    for name, decoy in ON_PHOTOS.items():
        _print_false(name, (Stack(decoy(*photo, rng)) for photo in photos))
    for name, decoy in BLUE_STONES.items():
        cases = ((Stack(decoy(photo, labels, rng)), labels) for photo, labels in photos)
        percents = np.array([(porosity_percent(s), porosity_percent(s, labels)) for s, labels in cases])
        _print_numbered(name, percents[:, 0])
        _print_numbered("  with their labels", percents[:, 1])
    sections = [(section(folder), labels_of(folder)) for folder in found(data, DYED[0])]
    _print_false(
        "gypsum plate", (Stack(with_gypsum_plate(s.crossed[0], labels, rng)) for s, labels in sections)
    )
    # Nothing in these is bluer than grey.
    undyed = [
        (np.minimum(s.frames[0], s.frames[0][..., :1]), s.crossed, labels)
        for s, labels in sections
        if porosity_percent(s) < 2
    ]
    for name, decoy in IN_SECTIONS.items():
        stacks = [Stack(decoy(plane, labels, rng), crossed) for plane, crossed, labels in undyed]
        _print_false(name, stacks + [replace(stack, crossed=()) for stack in stacks])


def check_simulated(seeds: range) -> None:
    print(f"seeds {seeds.start} to {seeds.stop - 1}")
    made = [
        simulate(seed, shape=(384, 384), rock=KINDS[seed % len(KINDS)], angles_deg=(0, 45)) for seed in seeds
    ]
    for name, is_sand in (("rock", False), ("loose sand, whose bubbles are true pores", True)):
        cases = [
            (s.stack, s.pores)
            for s in made
            if s.dyed and s.pores.mean() > 0.01 and s.rock.endswith("_sand") == is_sand
        ]
        _print_errors(f"simulated {name}", errors_points(cases))
        _print_errors(
            "  plane light alone", errors_points((Stack(stack.plane), pores) for stack, pores in cases)
        )
    _print_false("simulated gravel and undyed sections", (s.stack for s in made if not s.dyed))
    _print_false(
        "simulated crossed polars as plane light",
        (Stack(s.stack.crossed[0]) for s in made if s.stack.crossed),
    )


if __name__ == "__main__":
    for check in (check_labelled, check_steadiness, check_dark_grains, check_undyed, check_decoys):
        check(Path(sys.argv[1]))
    for seeds in _SEEDS:
        check_simulated(seeds)
