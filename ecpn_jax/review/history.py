"""Every step of a sample's review, on disk, so that undo has no limit and outlasts the server."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.boxes import box_of, limits_of
from ecpn_jax.io.files import replacing
from ecpn_jax.review.draft import Patch

FORMAT_VERSION = 1
_FOLDER, _SEEN, _DONE, _UNDONE = ".review", "seen.txt", ".done", ".undone"

Choices = dict[str, dict[str, list[Any]]]
"""By sample, "" for this one, and by field of its `Decisions`: the value before, and the value after."""


class Step(NamedTuple):
    """`digests` are the draft's, before and after. A step holds only for a draft in just that state."""

    title: str
    digests: tuple[str, str]
    patch: Patch | None
    choices: Choices

    @property
    def reversed(self) -> "Step":
        choices = {
            name: {field: values[::-1] for field, values in fields.items()}
            for name, fields in self.choices.items()
        }
        return Step(self.title, self.digests[::-1], self.patch and self.patch.reversed, choices)


class History:
    """A file for each step, whose suffix says whether it is undone. It also lists the places seen."""

    def __init__(self, sample_folder: Path) -> None:
        self._folder = sample_folder / _FOLDER

    def add(self, step: Step) -> None:
        self._folder.mkdir(exist_ok=True)
        for number in self._numbers(_UNDONE):
            self._path(number, _UNDONE).unlink()
        header = {"format": FORMAT_VERSION, **step._replace(patch=None)._asdict()}
        arrays: dict[str, Any] = {}
        if patch := step.patch:
            header["patch"] = (patch.layer, limits_of(patch.box))
            arrays = {"before": patch.before, "after": patch.after}
        path = self._path(max(self._numbers(_DONE), default=0) + 1, _DONE)
        with (
            replacing(path) as partial,
            zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file,
        ):
            file.writestr("step.json", json.dumps(header))
            for name, array in arrays.items():
                file.writestr(
                    name, (np.packbits(array) if array.dtype == bool else array.astype("<i4")).tobytes()
                )

    def upcoming(self, digest: str, *, back: bool, with_patch: bool = True) -> Step | None:
        """What undo or redo would do to a draft in this state. None if other programs have changed it."""
        if (path := self._upcoming_path(back=back)) and (step := _read_step(path, with_patch=with_patch)):
            step = step.reversed if back else step
            return step if step.digests[0] == digest else None
        return None

    def move(self, *, back: bool) -> None:
        if path := self._upcoming_path(back=back):
            path.replace(path.with_suffix(_UNDONE if back else _DONE))

    def catch_up(self, digest: str) -> None:
        """A server may have been killed between writing here and writing the labels."""
        for back in (True, False):
            path = self._upcoming_path(back=back)
            if path and (step := _read_step(path, with_patch=False)):
                start, end = step.digests[::-1] if back else step.digests
                if start != digest == end:
                    self.move(back=back)

    def seen(self) -> set[int]:
        path = self._folder / _SEEN
        words = path.read_bytes().split() if path.exists() else []
        return {int(word) % (1 << 64) for word in words if word.isdigit()}

    def add_seen(self, keys: list[int]) -> None:
        self._folder.mkdir(exist_ok=True)
        with (self._folder / _SEEN).open("a", encoding="ascii") as file:
            file.write("".join(f"{key}\n" for key in keys))

    def forget_seen(self) -> None:
        (self._folder / _SEEN).unlink(missing_ok=True)

    def _upcoming_path(self, *, back: bool) -> Path | None:
        suffix, choose = (_DONE, max) if back else (_UNDONE, min)
        return self._path(choose(numbers), suffix) if (numbers := self._numbers(suffix)) else None

    def _numbers(self, suffix: str) -> list[int]:
        return [int(path.stem) for path in self._folder.glob(f"*{suffix}") if path.stem.isdecimal()]

    def _path(self, number: int, suffix: str) -> Path:
        return self._folder / f"{number}{suffix}"


def _read_step(path: Path, *, with_patch: bool) -> Step | None:
    """None if it is damaged, or of a later format: undo then ends there."""
    try:
        with zipfile.ZipFile(path) as file:
            header, patch = json.loads(file.read("step.json")), None
            if header["format"] != FORMAT_VERSION:
                return None
            if with_patch and header["patch"]:
                layer, (top, left, bottom, right) = header["patch"]
                shape = (bottom - top, right - left)
                before, after = (_decoded(file.read(name), layer, shape) for name in ("before", "after"))
                patch = Patch(layer, box_of(top, left, bottom, right), before, after)
        return Step(header["title"], tuple(header["digests"]), patch, header["choices"])
    except (
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        LookupError,
        ValueError,
        TypeError,
    ):
        return None


def _decoded(content: bytes, layer: str, shape: tuple[int, int]) -> np.ndarray:
    if layer == "labels":
        return np.frombuffer(content, "<i4").reshape(shape)
    return (
        np.unpackbits(np.frombuffer(content, np.uint8), count=shape[0] * shape[1]).reshape(shape).view(bool)
    )
