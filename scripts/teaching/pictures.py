"""The unlabelled images that may train the shipped weights, cut to what Segment Anything resolves."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tifffile
from PIL import Image, ImageOps

from ecpn_jax.stack import Stack

_LARGEST_WHOLE_PHOTO_PX, _PHOTO_CROP_PX, _SAND_CROP_PX = 1100, 640, 512


class Picture(NamedTuple):
    """One field to label, and the training source, `group`, that it joins."""

    group: str
    name: str
    stack: Stack

    @property
    def sam_side_px(self) -> int:
        """The size at which Segment Anything sees it. Close-packed, faint grains need its full size."""
        return 1024 if self.group in ("sections", "photos") else 768

    def label_path(self, out: Path) -> Path:
        return out / self.group / "labels" / f"{self.name}.tif"

    def save(self, out: Path, labels: np.ndarray) -> None:
        """Into its group's labelled set below `out`, the labels last."""
        for name, frame in self._files().items():
            path = out / self.group / "images" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(frame).save(path, compress_level=1)
        self.label_path(out).parent.mkdir(exist_ok=True)
        tifffile.imwrite(self.label_path(out), labels, compression="zlib")

    def _files(self) -> dict[str, np.ndarray]:
        """The frames, by their paths in a labelled set's images folder."""
        if not self.stack.crossed:
            return {f"{self.name}.png": self.stack.frames[0]}
        # Steps of 45 degrees fit no extinction curve, so the frames are used as they are.
        lights = ["ppl", *(f"xpl_{45 * number}deg" for number in range(len(self.stack.crossed)))]
        return {f"{self.name}/{light}.png": f for light, f in zip(lights, self.stack.frames, strict=True)}

    def views(self) -> list[np.ndarray]:
        """What Segment Anything is shown. The blend has the contacts that only polarisation reveals."""
        first, *others = self.stack.frames
        if not others or self.group == "sand":
            return [first]
        brightened = ImageOps.autocontrast(Image.fromarray(others[len(others) // 2]), 1, preserve_tone=True)
        return [np.asarray(Image.blend(Image.fromarray(first), brightened, 0.5)), first]


def pictures(data: Path) -> Iterator[Picture]:
    more = data / "more_unlabelled"
    for folder in sorted((data / "unlabelled/sandstone").iterdir()):
        yield Picture("sections", folder.name, _section(folder))
    views = [_read(path) for path in sorted((more / "dolomite").iterdir())]
    yield Picture("sections", "dolomite", Stack(views[0], tuple(views[1::4])))
    for folder in sorted((more / "loose_sand_wide").iterdir()):
        yield Picture("sand", folder.name, _middle(_section(folder), _SAND_CROP_PX))
    for path in sorted((more / "photos").iterdir()):
        photo = Stack(_read(path))
        group = "blasted" if path.stem.startswith("blasted") else "photos"
        whole = max(photo.shape) <= _LARGEST_WHOLE_PHOTO_PX
        yield Picture(
            group,
            path.stem.replace("_", "-") + "-photo",
            photo if whole else _middle(photo, _PHOTO_CROP_PX),
        )


def _read(path: Path) -> np.ndarray:
    return np.asarray(Image.open(path).convert("RGB"))


def _section(folder: Path) -> Stack:
    return Stack(_read(folder / "ppl.jpg"), tuple(map(_read, sorted(folder.glob("xpl*")))))


def _middle(stack: Stack, side_px: int) -> Stack:
    top, left = ((side - side_px) // 2 for side in stack.shape)
    return stack.map(lambda frame: frame[top : top + side_px, left : left + side_px])
