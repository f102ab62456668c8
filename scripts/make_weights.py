"""Train the shipped weights from the public images, and put them into the package.

usage: python -m scripts.make_weights DATA FOLDER

DATA holds gravel/train, powder/train, mineral_classes, unlabelled and more_unlabelled. All work is kept in
FOLDER, so the script resumes. Run it in a clone. It needs the `peers` extra, for Segment Anything.
"""

import dataclasses
import shutil
import subprocess
import sys
from pathlib import Path

import jax

from ecpn_jax.weights import load_weights, save_weights
from ecpn_jax.weights.paths import DEFAULT_PATH

# The model of release 0.1.0 finds the grains that Segment Anything redraws.
PROPOSER = "2f414f1:ecpn_jax/weights/default.safetensors"
TAUGHT_GROUPS = ("sections", "sand", "blasted", "photos")
# The labels of this name are those of some other photo. The photo itself is there again, with its own.
MISLABELLED = "seg_california_gravel"


def run(*arguments: object) -> None:
    """Each step has its own process, and so gives back its memory."""
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True)


def labelled_sources(data: Path, folder: Path) -> list[Path]:
    """The river gravel is a source of its own, as it alone has sand between the stones."""
    for name, prefix in (("river", "ig_"), ("gravel", "seg_")):
        for path in (data / "gravel/train").glob(f"*/{prefix}*"):
            if path.stem != MISLABELLED:
                (folder / name / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / name / path.parent.name / path.name)
    return [folder / "river", folder / "gravel", data / "mineral_classes", data / "powder/train"]


def taught_sources(data: Path, folder: Path) -> list[Path]:
    taught, proposer, finished = folder / "taught", folder / "proposer.safetensors", folder / "taught.done"
    if not finished.exists():
        proposer.write_bytes(subprocess.check_output(["git", "show", PROPOSER]))
        run("scripts.teaching.labelling", data, proposer, taught)
        finished.touch()
    return [taught / group for group in TAUGHT_GROUPS]


def clogged_source(data: Path, folder: Path) -> Path:
    if not (finished := folder / "clogged.done").exists():
        run("scripts.teaching.clogging", folder, folder / "taught/sections", data / "mineral_classes")
        finished.touch()
    return folder / "clogged"


def train(preset: str, init: str | Path, sources: list[Path | str], folder: Path) -> Path:
    options = [word for source in sources for word in ("--data", source)]
    run("ecpn_jax", "train", "--config", preset, "--init", init, *options, "-o", folder / preset)
    return folder / preset


def main(data: Path, folder: Path) -> None:
    sources: list[Path | str] = [*labelled_sources(data, folder), *taught_sources(data, folder), "simulated"]
    first = train("shipped-1", "sam", sources, folder)
    second = train("shipped-2", first, [*sources, clogged_source(data, folder)], folder)
    # The mean of the two stages holds up better on new kinds of image than either.
    earlier, later = load_weights(first), load_weights(second)
    mean = jax.tree.map(lambda one, other: (one + other) / 2, earlier.variables, later.variables)
    save_weights(dataclasses.replace(later, variables=mean), DEFAULT_PATH, half_precision=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
