"""Train the shipped weights from the public images, and put them into the package.

usage: python scripts/make_weights.py DATA FOLDER

DATA holds gravel/train, mineral_classes and unlabelled. All work is kept in FOLDER, so the script resumes.
Needs the `peers` extra, for Segment Anything.
"""

import subprocess
import sys
from pathlib import Path

from ecpn_jax.io.weights_paths import DEFAULT_PATH
from ecpn_jax.weights import load_weights, save_weights


def main(data: Path, folder: Path) -> None:
    def python(*arguments: object) -> None:
        subprocess.run([sys.executable, *map(str, arguments)], check=True)

    python(Path(__file__).with_name("label_with_sam.py"), data, folder / "sections")
    sources = ["--data", data / "gravel/train", "--data", folder / "sections", "--data", "simulated"]
    init: str | Path = "imagenet"
    for stage in ("shipped-1", "shipped-2"):
        python("-m", "ecpn_jax", "train", "--config", stage, "--init", init, *sources, "-o", folder / stage)
        init = folder / stage
    save_weights(load_weights(init), DEFAULT_PATH, half_precision=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
