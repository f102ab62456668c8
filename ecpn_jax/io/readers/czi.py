"""Zeiss CZI: each scene is a field of view, and each channel a light and a polariser angle."""

import functools
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from ecpn_jax.io.parts import Part, scene_names
from ecpn_jax.io.pixels import Picture, to_picture
from ecpn_jax.io.readers.reader import PixelSize, Reader
from ecpn_jax.roles import roles_in_labels

_LIGHTS = {"xpol": "xpl", "ppol": "ppl"}


class CziReader(Reader):
    """A part's `series` is its scene's index, and its page counts the planes, channels fastest."""

    def __init__(self, path: Path) -> None:
        from pylibCZIrw import czi

        self.path, self.file = path, czi.CziReader(str(path))

    def parts(self, expected: int | None) -> list[Part]:
        channels = self._metadata.findall("Information/Image/Dimensions/Channels/Channel")
        # Channels do not tell the frames of a focus stack or a time series apart.
        labels = (
            list(map(_label, channels)) if len(channels) == len(self._planes) else [""] * len(self._planes)
        )
        scenes = self._metadata.iterfind("Information/Image/Dimensions/S/Scenes/Scene")
        own_names = {scene.get("Index"): scene.get("Name", "") for scene in scenes}
        names = scene_names([own_names.get(str(index), "") for index in self._bounds])
        return [
            Part((bounds.h, bounds.w), label, index, (page,), scene=name)
            for (index, bounds), name in zip(self._bounds.items(), names, strict=True)
            for page, label in enumerate(labels)
        ]

    def pictures(self, parts: Sequence[Part]) -> Iterator[Picture]:
        for part in parts:
            yield to_picture(self._read(part), valid=self._scanned(part))

    def preview(self, part: Part, longest_px: int) -> np.ndarray:
        return to_picture(self._read(part, zoom=min(1, 2 * longest_px / max(part.shape)))).rgb

    def pixel_size(self, part: Part | None) -> PixelSize | None:
        across, down = (
            self._metadata.findtext(f"Scaling/Items/Distance[@Id='{axis}']/Value") for axis in "XY"
        )
        return PixelSize(1000 * float(across), 1000 * float(down or across), "CZI") if across else None

    @functools.cached_property
    def _metadata(self) -> ElementTree.Element:
        return ElementTree.fromstring(self.file.raw_metadata).findall("Metadata")[0]

    @functools.cached_property
    def _bounds(self) -> dict[int, Any]:
        """Each scene's rectangle on the stage."""
        scenes = self.file.scenes_bounding_rectangle_no_pyramid
        return dict(sorted(scenes.items())) or {0: self.file.total_bounding_rectangle_no_pyramid}

    @functools.cached_property
    def _planes(self) -> list[dict[str, int]]:
        extents = self.file.total_bounding_box
        axes = [*sorted(extents.keys() - set("XYC")), "C"]
        places = itertools.product(*(range(*extents[axis]) for axis in axes))
        return [dict(zip(axes, place, strict=True)) for place in places]

    def _scene(self, part: Part) -> int | None:
        return part.series if len(self._bounds) > 1 else None

    def _read(self, part: Part, zoom: float = 1) -> np.ndarray:
        plane = self._planes[part.pages[0]]
        bgr = self.file.read(self._bounds[part.series], plane, self._scene(part), zoom)
        return bgr[..., ::-1]

    def _scanned(self, part: Part) -> np.ndarray | None:
        """Where a mosaic has tiles; None if everywhere."""
        bounds, scanned = self._bounds[part.series], np.zeros(part.shape, bool)

        def add(index: int, tile: Any) -> bool:
            if tile.coordinate.to_dict().get("S", part.series) == part.series:
                place = tile.logicalRect
                top, left = place.y - bounds.y, place.x - bounds.x
                scanned[top : top + place.h, left : left + place.w] = True
            return True

        self.file.enumerate_subblocks_subset(add, {"C": self._planes[part.pages[0]]["C"]}, only_layer0=True)
        return None if scanned.all() else scanned


def _label(channel: ElementTree.Element) -> str:
    """Such as `xpl 30deg`. A channel in any other light keeps its name."""
    name, kind = channel.get("Name", ""), channel.findtext(".//PolarizationType", "").lower()
    if kind not in _LIGHTS:
        return "circular" if kind == "cpol" and roles_in_labels([name]) else name
    angle = channel.findtext(".//PolarizerAngle")
    return f"{_LIGHTS[kind]} {round(float(angle), 2) % 360:g}deg" if angle else _LIGHTS[kind]
