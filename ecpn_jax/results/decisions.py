"""`review.json`: what a person has decided about a sample, besides its labels and its mask."""

import dataclasses
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import REVIEW
from ecpn_jax.quadrats import Quadrat
from ecpn_jax.samples.origin import AnyOrigin, Origin
from ecpn_jax.scale import Scale

FORMAT_VERSION = 1

_SMALLEST_PIXEL_MM, _LARGEST_PIXEL_MM = 1e-9, 1e9


class NamedPoint(NamedTuple):
    """A pixel of the labels' grid, and the user's class for whichever grain lies there.

    Attributes:
      entry: the row or outline of a file that gave the class; "" if it was given in review.
    """

    x: int
    y: int
    name: str
    entry: str = ""


@dataclass(frozen=True)
class Decisions:
    """The defaults decide nothing.

    Attributes:
      checked: a person vouches for the labels.
      pixel_size_mm, quadrat: the scale. A quadrat overrules a pixel size.
      classes: the latest last.
      read_from: the entries that files had when they were last read, with their classes.
    """

    checked: bool = False
    pixel_size_mm: float | None = None
    quadrat: Quadrat | None = None
    classes: tuple[NamedPoint, ...] = ()
    read_from: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        size_mm = self.pixel_size_mm
        require(isinstance(self.checked, bool), "checked must be true or false")
        require(
            size_mm is None
            or (not isinstance(size_mm, bool) and _SMALLEST_PIXEL_MM <= size_mm <= _LARGEST_PIXEL_MM),
            f"a pixel cannot be {size_mm} mm wide",
        )

    @property
    def scale(self) -> Scale | None:
        if self.quadrat:
            return Scale(self.quadrat.pixel_size_mm, "quadrat in review", self.quadrat)
        return Scale(float(self.pixel_size_mm), "two points in review") if self.pixel_size_mm else None

    def as_json(self) -> dict[str, Any]:
        quadrat = self.quadrat and dataclasses.asdict(self.quadrat)
        return {
            "checked": self.checked,
            "pixel_size_mm": self.pixel_size_mm,
            "quadrat": quadrat and quadrat | {"corners": list(map(list, quadrat["corners"]))},
            "classes": [
                {"x": int(x), "y": int(y), "name": name} | ({"entry": entry} if entry else {})
                for x, y, name, entry in self.classes
            ],
            "read_from": dict(self.read_from),
        }

    @classmethod
    def from_json(cls, entries: Mapping[str, Any]) -> "Decisions":
        """A key that is left out has its default."""
        try:
            quadrat = None if entries.get("quadrat") is None else Quadrat(**entries["quadrat"])
            classes = tuple(NamedPoint(**point) for point in entries.get("classes", ()))
            require(
                all(tuple(map(type, point)) == (int, int, str, str) for point in classes),
                "a class needs whole numbers for x and y, and a name",
            )
            read_from = tuple(entries.get("read_from", {}).items())
            require(all(isinstance(name, str) for _, name in read_from), "a class that was read needs a name")
            return cls(**{**entries, "quadrat": quadrat, "classes": classes, "read_from": read_from})
        except (TypeError, AttributeError):
            raise EcpnError("a decision is unknown, or has the wrong kind of value") from None


def read_decisions(folder: Path) -> Decisions:
    try:
        _, entries = read_versioned(folder / REVIEW, FORMAT_VERSION)
    except FileNotFoundError:
        return Decisions()
    try:
        return Decisions.from_json(entries)
    except EcpnError as error:
        raise EcpnError(f"{folder / REVIEW}: is damaged ({error})") from None


def write_decisions(folder: Path, decisions: Decisions) -> None:
    if decisions == Decisions():
        (folder / REVIEW).unlink(missing_ok=True)
    else:
        write_whole(folder / REVIEW, encode_versioned(FORMAT_VERSION, decisions.as_json()))


def decided(origin: AnyOrigin, decisions: Decisions) -> AnyOrigin:
    """As it is under these decisions, whichever it was under before."""
    beneath = origin.replaced_scale or origin.scale or Scale(None, origin.scale_source)
    return replace(
        origin.with_scale(decisions.scale or beneath),
        replaced_scale=beneath if decisions.scale else None,
        overruled_mm=origin.overruled_mm if decisions.scale else None,
        checked=decisions.checked,
        classes=tuple(point[:3] for point in decisions.classes),
    )


def undecided(origin: AnyOrigin) -> AnyOrigin:
    return decided(origin, Decisions())


def decisions_have_changed(origin: Origin, folder: Path) -> bool:
    """Whether the folder's are not those that it is under. Measuring says what is wrong with faulty ones."""
    try:
        return decided(origin, read_decisions(folder)) != origin
    except EcpnError:
        return True


def classes_by_label(
    labels: np.ndarray, points: Iterable[NamedPoint | tuple[int, int, str]]
) -> dict[int, str]:
    """The named grains. Each has the name of the latest point on it, and "" takes a name away."""
    height, width = labels.shape
    names = {int(labels[y, x]): name for x, y, name, *_ in points if 0 <= x < width and 0 <= y < height}
    return {label: name for label, name in names.items() if label > 0 and name}
