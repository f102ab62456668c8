"""Train the shipped weights from the public images, and put them into the package.

usage: python -m scripts.make_weights DATA FOLDER

DATA holds gravel/train, powder/train, mineral_classes, unlabelled and more_unlabelled. All work is kept in
FOLDER, so the script resumes. Needs the `peers` extra, for Segment Anything.
"""

import shutil
import subprocess
import sys
from pathlib import Path

# The labels of this name are those of some other photo. The photo itself is there again, with its own.
MISLABELLED = "seg_california_gravel"


def run(*arguments: object) -> None:
    """Each step has its own process, and so gives back its memory."""
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True)


def train(stage: str, init: object, sources: list[Path], folder: Path) -> None:
    options = [word for source in (*sources, "simulated") for word in ("--data", source)]
    run("ecpn_jax", "train", "--config", stage, "--init", init, *options, "-o", folder / stage)


def labelled_sources(data: Path, folder: Path) -> list[Path]:
    """The river gravel is a source of its own, as it alone has sand between the stones."""
    for name, prefix in (("river", "ig_"), ("gravel", "seg_")):
        for path in (data / "gravel/train").glob(f"*/{prefix}*"):
            if path.stem != MISLABELLED:
                (folder / name / path.parent.name).mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, folder / name / path.parent.name / path.name)
    return [folder / "river", folder / "gravel", data / "mineral_classes", data / "powder/train"]


def main(data: Path, folder: Path) -> None:
    sources = labelled_sources(data, folder)
    train("shipped-1", "sam", sources, folder)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
