"""How rightly grains are named when their whole field is held out. Prints Markdown tables.

usage: python -m scripts.check_classes DATA [FOLDER]

FOLDER keeps the sandstones' results for another run.
"""

import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from skimage.measure import label as connected

from ecpn_jax.batch import segment_all
from ecpn_jax.classifying.feature_store import as_stored
from ecpn_jax.classifying.features import grain_features
from ecpn_jax.classifying.learning import Examples, fit
from ecpn_jax.io.images import read_image
from ecpn_jax.results.records import read_record
from ecpn_jax.results.reopening import sample_of
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.simulation.section import simulate
from ecpn_jax.stack import Stack

Codes = Mapping[str, tuple[int, ...]]

SANDSTONE: Codes = {"feldspar": (1, 3), "lithic": (2,), "quartz": (4,)}
FOUR_CLASSES: Codes = {"alkali feldspar": (1,), "lithic": (2,), "plagioclase": (3,), "quartz": (4,)}
MINERAL_CLASSES: Codes = {"feldspar": (6,), "lithic": (8,), "quartz": (4,)}
IN_ORDER: Codes = {"feldspar": (1,), "lithic": (2,), "quartz": (3,)}
SIMULATED_ROCKS = 2 * ("quartz_sandstone", "lithic_sandstone", "arkose", "cemented_sandstone", "wacke")
COUNTS, DRAWS, CHANCES = (3, 10, 30), 20, (0, 0.5, 0.7, 0.9, 1)


class Grains(NamedTuple):
    """Those with any labelled pixel, each named by most of them. `pixels` is (N, K), in order of class."""

    examples: Examples
    pixels: np.ndarray
    classes: list[str]

    @property
    def teachable(self) -> np.ndarray:
        """A grain that is mostly unlabelled is scored, but is no example."""
        return 2 * self.pixels.sum(axis=1) > self.examples.areas


class Field(NamedTuple):
    """Fields of one `sample` are held out together. `painted` holds each pixel's code."""

    sample: str
    stack: Stack
    labels: np.ndarray
    painted: np.ndarray


def described(fields: Iterable[Field], codes: Codes) -> Grains:
    features, pixels, samples, areas = [], [], [], []
    for sample, stack, labels, painted in fields:
        area = np.bincount(labels.ravel())
        parts = [np.bincount(labels[np.isin(painted, code)], minlength=len(area)) for code in codes.values()]
        only = np.flatnonzero(np.sum(parts, axis=0)[1:]) + 1
        features.append(grain_features(stack, labels, only))
        pixels.append(np.transpose(parts)[only])
        samples += [sample] * len(only)
        areas.append(area[only])
    blocks = {
        name: as_stored(np.concatenate([one[name] for one in features])).astype(np.float32)
        for name in features[0]
    }
    names = np.array(list(codes))[np.concatenate(pixels).argmax(axis=1)]
    examples = Examples(blocks, names, np.array(samples), np.concatenate(areas))
    return Grains(examples, np.concatenate(pixels), list(codes))


def sandstones(data: Path, out: Path, part: str) -> Iterator[Field]:
    """With the grains that `ecpn segment` finds. A turned field is of the same sample as its twin."""
    images = data / "sandstone" / part / "images"
    if not all((out / field.name).is_dir() for field in images.iterdir()):
        segment_all([images], out)
    for name in sorted(field.name for field in images.iterdir()):
        record = read_record(out / name)
        assert record is not None
        yield Field(
            name.rstrip("ab"),
            read_sample(sample_of(record)).stack,
            tifffile.imread(out / name / "labels.tif").astype(np.int32),
            tifffile.imread(data / "sandstone" / "classes" / f"{name}.tif"),
        )


def plane_light_sandstones(data: Path) -> Iterator[Field]:
    for path in sorted((data / "mineral_classes" / "images").iterdir()):
        labels, painted = (
            tifffile.imread(path.parents[1] / kind / path.name) for kind in ("labels", "classes")
        )
        yield Field(path.stem, Stack(read_image(path)[0]), np.maximum(labels, 0), painted)


def single_grains(data: Path) -> Iterator[Field]:
    """An ellipse in the middle of each pair stands for its grain. There are five folds."""
    for number, folder in enumerate(sorted((data / "more_unlabelled" / "single_grains").iterdir())):
        plane, crossed = (read_image(folder / name)[0] for name in ("ppl.jpg", "xpl.jpg"))
        down, across = (np.linspace(-1, 1, side) for side in plane.shape[:2])
        labels = (np.hypot(down[:, None], across) < 0.54).astype(np.int32)
        code = ("feldspar", "rockchips", "quartz").index(folder.name.split("_")[0]) + 1
        yield Field(str(number % 5), Stack(plane, (crossed,)), labels, code * labels)


def simulated(angles_deg: tuple[float, ...]) -> Iterator[Field]:
    for number, rock in enumerate(SIMULATED_ROCKS):
        section = simulate([6, number], shape=(512, 768), rock=rock, grain_size_px=90, angles_deg=angles_deg)
        codes = np.array([0, *(IN_ORDER.get(mineral, (0,))[0] for mineral in section.minerals)])
        yield Field(str(number), section.stack, section.labels, codes[section.labels])


def held_out(grains: Grains, teachers: Grains, count: int | None = None, seed: int = 0) -> np.ndarray:
    """(N, K) probabilities from the other samples' examples: all, or up to `count` of each class."""
    rng, chances = np.random.default_rng(seed), np.zeros(grains.pixels.shape)
    for sample in np.unique(grains.examples.samples):
        held, rest = grains.examples.samples == sample, teachers.examples.samples != sample
        of_class = (
            np.flatnonzero(rest & teachers.teachable & (teachers.examples.names == name))
            for name in grains.classes
        )
        model = fit(
            teachers.examples.subset(np.concatenate([rng.permutation(rows)[:count] for rows in of_class]))
        )
        columns = [grains.classes.index(name) for name in model.classes]
        chances[np.ix_(held, columns)] = model.probabilities(grains.examples.subset(held).features)
    return chances


def percent_right(pixels: np.ndarray, chances: np.ndarray) -> float:
    return float(100 * pixels[np.arange(len(pixels)), chances.argmax(axis=1)].sum() / pixels.sum())


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_accuracy(title: str, grains: Grains, teachers: Grains) -> dict[int | None, list[np.ndarray]]:
    """It returns the probabilities of each draw, by the number of examples."""
    runs: dict[int | None, list[np.ndarray]] = {
        count: [held_out(grains, teachers, count, seed) for seed in range(DRAWS)] for count in COUNTS
    }
    scores = [[percent_right(grains.pixels, chances) for chances in draws] for draws in runs.values()]
    runs[None] = [chances := held_out(grains, teachers)]
    by_number = np.mean(chances.argmax(axis=1) == grains.pixels.argmax(axis=1))
    few = (f"{np.mean(draws):.0f} ± {np.std(draws):.0f}" for draws in scores)
    print_row(
        title, len(chances), *few, f"{percent_right(grains.pixels, chances):.1f}", f"{100 * by_number:.0f}"
    )
    return runs


def print_calibration(title: str, grains: Grains, draws: list[np.ndarray]) -> None:
    chances = np.concatenate([chances[grains.teachable] for chances in draws])
    right = chances.argmax(axis=1) == np.tile(grains.pixels[grains.teachable].argmax(axis=1), len(draws))
    bands = np.digitize(sure := chances.max(axis=1), CHANCES[1:-1])
    cells = [
        f"{sure[band].mean():.2f}: {right[band].mean():.2f}" if band.sum() >= 10 else ""
        for band in (bands == number for number in range(len(CHANCES) - 1))
    ]
    print_row(title, *cells)


def print_errors(grains: Grains, chances: np.ndarray) -> None:
    print_heading("Field", "% of area right")
    for sample in np.unique(grains.examples.samples):
        held = grains.examples.samples == sample
        print_row(sample, f"{percent_right(grains.pixels[held], chances[held]):.0f}")
    print_heading("% of area, named", *grains.classes)
    confusion = grains.pixels.T @ np.eye(len(grains.classes))[chances.argmax(axis=1)] / grains.pixels.sum()
    for name, row in zip(grains.classes, confusion, strict=True):
        print_row(f"labelled {name}", *(f"{100 * share:.1f}" for share in row))


def main(data: Path, out: Path) -> None:
    fields, turned = (list(sandstones(data, out, part)) for part in ("val", "turned"))
    regions = (field._replace(labels=connected(field.painted)) for field in fields)
    sets = {
        "sandstone": (found := described(fields, SANDSTONE)),
        "the same, on people's own regions": described(regions, SANDSTONE),
        "the same, four classes": described(fields, FOUR_CLASSES),
        "four of its fields, turned": (twins := described(turned, SANDSTONE)),
        "plane light alone (mineral_classes)": described(plane_light_sandstones(data), MINERAL_CLASSES),
        "single grains": described(single_grains(data), IN_ORDER),
        "simulated, one crossed frame": described(simulated((0,)), IN_ORDER),
        "simulated, three angles": described(simulated((0, 30, 60)), IN_ORDER),
    }
    print_heading(
        "% of area right", "Grains", *(f"{n} a class" for n in COUNTS), "All examples", "% of grains"
    )
    runs = {
        title: print_accuracy(title, grains, found if grains is twins else grains)
        for title, grains in sets.items()
    }
    print_errors(found, runs["sandstone"][None][0])
    print_heading("Mean probability: share of grains right", *(f"to {limit}" for limit in CHANCES[1:]))
    for title, grains in sets.items():
        for count in (COUNTS[0], None):
            print_calibration(f"{title}, {count or 'all'}", grains, runs[title][count])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else scratch))
