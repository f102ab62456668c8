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

    def train(stage: str, init: object, *sources: object) -> None:
        options = [word for source in sources for word in ("--data", source)]
        python("-m", "ecpn_jax", "train", "--config", stage, "--init", init, *options, "-o", folder / stage)

    scripts, sources = Path(__file__).parent, (data / "gravel/train", folder / "sections", "simulated")
    python(scripts / "label_with_sam.py", data, folder / "sections")
    train("shipped-1", "imagenet", *sources)
    train("shipped-2", folder / "shipped-1", *sources)
    python(scripts / "label_bubbles.py", data, folder / "shipped-2", folder / "sand")
    train("shipped-3", folder / "shipped-2", *sources, folder / "sand")
    save_weights(load_weights(folder / "shipped-3"), DEFAULT_PATH, half_precision=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
