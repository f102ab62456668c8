"""Mix public photos and stacks into folders under random and misleading names, and see how they are grouped.

usage: python -m scripts.check_grouping [FOLDERS [SEED]]
"""

import random
import shutil
import string
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ecpn_jax.samples.finding import find_samples
from scripts.benchmarks.timing import data_folder

PHOTOS = ["gravel/*/images/*", "more_unlabelled/photos/*", "ore/val/images/*", "powder/*/images/*"]
STACKS = [
    "sandstone/val/images/*",
    "unlabelled/sandstone/*",
    "unlabelled/troctolite",
    "more_unlabelled/dolomite",
    "more_unlabelled/loose_sand_wide/*",
    "more_unlabelled/single_grains/*",
]
# Each is filled with a count, and with ten times that. They look like frames of one sample, or like photos.
PATTERNS = [
    *(
        "PP{1}",
        "flood_plain_{1}",
        "core_ppl_{1}",
        "slope_{1}deg",
        "cross_shore_{1}",
        "site_{1}°N",
        "depth_{1}",
    ),
    *("{1}m", "step_{0}", "frame_{0:04}", "xpl_{0}", "s_xpl_{1}", "IMG_{0:04}", "{0}"),
]


def names(rng: random.Random) -> Iterator[str]:
    style, pattern = rng.choice(["random", "series", "mixed", "pairs"]), rng.choice(PATTERNS)
    for count in range(1000):
        if style == "random":
            yield "".join(rng.choices(string.ascii_lowercase + string.digits, k=8))
        elif style == "pairs":
            yield f"s{count // 2}_{'xpl' if count % 2 else 'ppl'}"
        else:
            yield (pattern if style == "series" else rng.choice(PATTERNS)).format(count, 10 * count)


def choose_samples(rng: random.Random, data: Path) -> list[list[Path]]:
    """Photos, lone frames of thin sections, and stacks."""
    photos = sorted(path for pattern in PHOTOS for path in data.glob(pattern))
    folders = {rng.choice(sorted(data.glob(rng.choice(STACKS)))) for _ in range(rng.randint(2, 6))}
    stacks = [sorted(folder.iterdir()) for folder in sorted(folders)]
    samples = [[rng.choice(files)] if rng.random() < 0.3 else files for files in stacks]
    return samples + [[photo] for photo in rng.sample(photos, rng.randint(0, 6))]


def fill(folder: Path, samples: list[list[Path]], rng: random.Random) -> set[frozenset[Path]]:
    """In a random order. A third of the stacks are turned from frame to frame, as on a stage."""
    files = [(number, step, path) for number, own in enumerate(samples) for step, path in enumerate(own)]
    rng.shuffle(files)
    turns_deg = [rng.choice([0, 0, rng.uniform(10, 60)]) for _ in samples]
    placed: list[set[Path]] = [set() for _ in samples]
    for (number, step, source), name in zip(files, names(rng), strict=False):
        placed[number].add(path := folder / f"{name}{source.suffix}")
        if step and turns_deg[number] and "single_grains" not in source.parts:
            Image.open(source).rotate(step * turns_deg[number], Image.Resampling.BICUBIC).save(
                path, quality=92
            )
        else:
            shutil.copy(source, path)
    return set(map(frozenset, placed))


def main(count: int = 100, seed: int = 0) -> None:
    right = whole = files = 0
    for number in range(count):
        rng = random.Random(f"{seed} {number}")
        with tempfile.TemporaryDirectory() as scratch:
            sources = choose_samples(rng, data_folder())
            expected = fill(Path(scratch), sources, rng)
            found = [frozenset(sample.files) for sample in find_samples([scratch]) if not sample.problem]
        files += sum(map(len, expected))
        whole += sorted(path for own in found for path in own) == sorted(frozenset().union(*expected))
        right += set(found) == expected
        for own in set(found) ^ expected:
            print(
                number,
                "wanted" if own in expected else "found",
                *sorted(path.name for path in own),
                flush=True,
            )
    print(
        f"of {count} folders with {files} files, {right} are grouped rightly and {count - whole} lose a file"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
