"""Cut the small crops of public images that the tests use. tests/crops/README.md credits them.

usage: python -m scripts.cut_test_crops DATA
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from ecpn_jax.io.masks import read_labels
from ecpn_jax.io.sheets import write_csv

CROPS = Path(__file__).parents[1] / "tests" / "crops"

Box = tuple[int, int, int, int]
"""Left, top, right and bottom. Most lie in a corner, and so keep two of the image's own borders."""

# None of these was trained on.
LABELLED: dict[str, tuple[str, str, Box]] = {
    "river": ("gravel/val", "ig_4_P1060348_3", (0, 0, 384, 384)),
    "beach": ("gravel/val", "seg_2346", (0, 0, 384, 384)),
    "creek": ("gravel/val", "seg_barton_creek", (0, 0, 640, 512)),
    "powder": ("powder/val", "Sc2Tile_010_006_000_0_000", (0, 0, 448, 384)),
}
SECTIONS: dict[str, tuple[str, Box]] = {
    "sandstone": ("unlabelled/sandstone/texas_2", (0, 0, 512, 448)),
    "loose_sand": ("unlabelled/loose_sand", (0, 0, 640, 512)),
}
OUTLINED_BOX = (0, 0, 1200, 900)


def save(image: Image.Image, place: str) -> None:
    (CROPS / place).parent.mkdir(parents=True, exist_ok=True)
    image.save(CROPS / place, quality=88, optimize=True)


def cut_outlined(data: Path) -> None:
    """A corner of segmenteverygrain's labels, and its own sizes of the grains that lie well inside."""
    save(
        Image.open(data / "as_saved/barton_creek_three_class_mask.png").crop(OUTLINED_BOX),
        "outlined/creek.png",
    )
    table = np.loadtxt(data / "as_saved/barton_creek_grains.csv", delimiter=",", skiprows=1)
    y, x, minor_axis = table[:, 3], table[:, 4], table[:, 6]
    inside = (x < OUTLINED_BOX[2] - 100) & (y < OUTLINED_BOX[3] - 100)
    rows = np.column_stack([y.round(), x.round(), minor_axis])[inside].tolist()
    write_csv(CROPS / "outlined/creek.csv", ["row", "column", "minor_axis"], rows)


def main(data: Path) -> None:
    for name, (folder, stem, box) in LABELLED.items():
        save(Image.open(data / folder / f"images/{stem}.jpg").crop(box), f"labelled/images/{name}.jpg")
        labels = Image.fromarray(read_labels(data / folder / f"labels/{stem}.tif").astype(np.uint16))
        save(labels.crop(box), f"labelled/labels/{name}.png")
    for name, (folder, box) in SECTIONS.items():
        for path in (data / folder).iterdir():
            save(Image.open(path).crop(box), f"sections/{name}/{path.name}")
    cut_outlined(data)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
