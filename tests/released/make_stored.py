"""Writes stored.zip: what users kept with release 0.1.0. Run it with that release installed.

Usage: python make_stored.py CHECKOUT_OF_THE_RELEASE
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import tifffile
from PIL import Image

import ecpn_jax
from ecpn_jax.data import tfds
from ecpn_jax.models import ECPN
from ecpn_jax.simulation import simulate
from ecpn_jax.weights import load_weights

TINY = """
init = "random"
steps = 20
checkpoint_every = 10
batch_size = 4
dtype = "float32"
model = { stages = 1, max_blocks = 1, side_features = 2 }
data = { patch_px = 32, grain_sizes_px = [8, 16, 32] }
optimizer = { learning_rate = 0.02 }
"""


def ecpn(command):
    subprocess.run([sys.executable, "-m", "ecpn_jax", *command.split()], check=True)


def make_results():
    """One sample as it was segmented, one with a measured correction, and one with an edit that waits."""
    Path("photos").mkdir()
    for seed, name in enumerate(("untouched", "corrected", "edited")):
        section = simulate(seed, shape=(112, 144), rock="loose_sand", grain_size_px=30, angles_deg=())
        Image.fromarray(section.stack.plane).save(f"photos/{name}.jpg")
    Image.fromarray(np.indices((112, 144))[1] < 130).save("mask.png")
    ecpn("segment photos -o out --pixel-size 0.01mm --mask mask.png")
    outlines = Path("out/corrected/grains.geojson")
    features = json.loads(outlines.read_text())["features"]
    outlines.write_text(json.dumps({"type": "FeatureCollection", "features": features[1:]}))
    ecpn("measure out")
    labels = tifffile.imread("out/edited/labels.tif")
    tifffile.imwrite("out/edited/labels.tif", np.where(labels == 2, 1, labels))
    Path("out/report.html").unlink()


def make_run():
    """A run that stands at its first checkpoint, and the weights with which it ended."""
    for seed in range(2):
        section = simulate(seed, shape=(64, 64), rock="loose_sand", grain_size_px=22, angles_deg=())
        for part, array in (("images", section.stack.plane), ("labels", section.labels.astype("u1"))):
            Path("labelled", part).mkdir(parents=True, exist_ok=True)
            Image.fromarray(array).save(f"labelled/{part}/sand{seed}.png")
    Path("tiny.toml").write_text(TINY)
    ecpn("train --config tiny.toml --data labelled -o run")
    shutil.rmtree("run/checkpoints/20")
    shutil.rmtree("run/tensorboard")
    tfds.build("labelled", "tfds")


def keep_logits():

    weights = load_weights("run")
    frames = np.random.default_rng(0).random((1, 4, 16, 16, 3), np.float32)
    np.savez(
        "logits.npz", frames=frames, logits=jax.jit(ECPN(weights.config).apply)(weights.variables, frames)[0]
    )


def keep_examples(release):

    Path("examples").mkdir()
    for page in [release / "README.md", *release.glob("docs/*.md")]:
        if blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S):
            Path("examples", f"{page.stem}.py").write_text("\n".join(blocks), "utf-8")


if __name__ == "__main__":
    assert ecpn_jax.__version__ == "0.1.0" and not any(Path().iterdir()), "run 0.1.0 in an empty folder"
    make_results()
    make_run()
    keep_logits()
    keep_examples(Path(sys.argv[1]))
    shutil.make_archive(str(Path(__file__).with_name("stored")), "zip")
