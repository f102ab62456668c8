"""One sample from start to finish: read, align, segment, measure."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ecpn_jax import segmenters
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.grains import measure_grains
from ecpn_jax.io.names import Role, parse_roles
from ecpn_jax.io.samples import find_samples
from ecpn_jax.io.scales import PixelSizes, Scale, parse_length_mm, parse_length_px
from ecpn_jax.io.weights_paths import weights_path
from ecpn_jax.reading import Mask, Reading, masked, read_arrays, read_sample
from ecpn_jax.stack import Segmentation, Segmenter, Stack

Angles = str | Sequence[float | str]


class Result(NamedTuple):
    """The grains of one sample.

    Attributes:
      labels: (H, W) int32, one number per grain and 0 for none.
      edges: (H, W) uint8 edge strength.
      table: the columns of grains.csv by name, ready for `pandas.DataFrame`.
    """

    labels: np.ndarray
    edges: np.ndarray
    table: dict[str, np.ndarray]


@dataclass(frozen=True)
class Method:
    """A segmenter as a user describes it. Calling it on a reading loads the segmenter, once.

    Attributes:
      name: "ecpn", "gl-slic" or "ncut".
      weights: ECPN's: "default", a weights file or a training run's folder.
      grain_size: the typical grain diameter, in pixels or as a length such as "0.3mm". None finds it.
      settings: other fields of the method's `Settings`.
    """

    name: str = "ecpn"
    weights: str | Path | None = None
    grain_size: str | float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(self.weights is None or self.name == "ecpn", f"the method {self.name} takes no weights")
        self.options(pixel_size_mm=1.0)  # refuses a grain size that cannot be read

    def __call__(self, reading: Reading) -> Segmentation:
        return self._segmenter(self.options(reading.pixel_size_mm))(reading.stack)

    def load(self) -> None:
        """Import and check now what the first call would, so that wrong weights or settings show at once."""
        self._segmenter(self._fixed_options())

    def options(self, pixel_size_mm: float | None) -> dict[str, Any]:
        """What `load_segmenter` is told for a sample of this scale."""
        if (size_mm := self._grain_size_mm()) is None:
            return self._fixed_options()
        if pixel_size_mm is None:
            raise EcpnError(f"a grain size of {self.grain_size} needs a scale; give --pixel-size, or pixels")
        return self._fixed_options() | {"grain_size_px": size_mm / pixel_size_mm}

    def weights_file(self) -> Path | None:
        return (
            weights_path(str(self._fixed_options().get("weights", "default")))
            if self.name == "ecpn"
            else None
        )

    def _fixed_options(self) -> dict[str, Any]:
        given = {"weights": self.weights and str(self.weights), "grain_size_px": self._grain_size_px()}
        return dict(self.settings) | {key: value for key, value in given.items() if value is not None}

    def _grain_size_px(self) -> float | None:
        size_px = parse_length_px(str(self.grain_size), bare=True)
        require(
            size_px is None or size_px >= 2,
            f"grain size '{self.grain_size}' must be at least 2 pixels, or have a unit, as in 0.3mm",
        )
        return size_px

    def _grain_size_mm(self) -> float | None:
        is_length = self.grain_size is not None and self._grain_size_px() is None
        return parse_length_mm(str(self.grain_size), what="grain size") if is_length else None

    def _segmenter(self, options: Mapping[str, Any]) -> Segmenter:
        weights = self.weights_file()
        version = weights and (weights.resolve(), weights.stat().st_ctime_ns)
        return _kept_segmenter(self.name, json.dumps(options, sort_keys=True, default=str), version)


@functools.lru_cache(maxsize=2)
def _kept_segmenter(method: str, options_json: str, _weights_version: object) -> Segmenter:
    return segmenters.load_segmenter(method, json.loads(options_json))


def segment(
    source: str | Path | ArrayLike | Stack,
    *,
    method: str = "ecpn",
    weights: str | Path | None = None,
    pixel_size: str | Path | None = None,
    grain_size: str | float | None = None,
    angles: Angles | None = None,
    mask: str | Path | ArrayLike | None = None,
    align: bool = True,
    settings: Mapping[str, Any] | None = None,
) -> Result:
    """Find and measure the grains of one sample, as `ecpn segment` does, without writing anything.

    Args:
      source: one sample's file or folder; a photo as an (H, W), (H, W, 3) or (H, W, 4) array;
        a sequence of frames, as arrays or paths, with `angles`; or a `Stack` that is aligned already.
      method: "ecpn", "gl-slic" or "ncut".
      weights: a weights file or a training run's folder, in place of the shipped weights.
      pixel_size: such as "0.39mm", or a table of sizes. Without it or metadata, sizes are in pixels.
      grain_size: the typical grain diameter, in pixels or as a length. It is found if not given.
      angles: what each frame is, where names do not say: `["ppl", 0, 30, 60]`.
      mask: an image or array that is black, transparent or False over what to leave out.
      align: False takes the frames as they lie.
      settings: other fields of the method's `Settings`.

    Raises:
      EcpnError: naming the file or argument, and the cause.
    """
    chosen = Method(method, weights, grain_size, settings or {})
    keep = None if mask is None else Path(mask) if isinstance(mask, str | Path) else np.asarray(mask)
    reading = _read(source, PixelSizes.parse(pixel_size), angles, keep, align)
    found = chosen(reading)
    table = measure_grains(
        found.labels,
        pixel_size_mm=reading.pixel_size_mm,
        confidence=found.confidence,
        mask=reading.stack.mask,
    )
    return Result(found.labels, found.edges, table)


def _read(source: Any, sizes: PixelSizes, angles: Angles | None, mask: Mask | None, align: bool) -> Reading:
    items = list(source) if isinstance(source, list | tuple) else [source]
    if items and all(isinstance(item, str | Path) for item in items):
        sample, *others = find_samples(items, angles_deg=angles)
        if others:
            raise EcpnError(f"{items[0]}: {1 + len(others)} samples found; call segment once for each")
        return read_sample(sample, scale=sizes.scale_of(sample.name, sample.files), mask=mask, align=align)
    scale = sizes.scale_of("array") or Scale()
    if isinstance(source, Stack):
        return Reading(masked(source, mask), *scale)
    roles = [Role()] if angles is None else parse_roles(angles)
    frames = [np.asarray(item) for item in items]
    if len(frames) == 1 and (frames[0].ndim == 4 or (frames[0].ndim == 3 and len(roles) > 1)):
        frames = list(frames[0])
    return Reading(read_arrays(frames, roles, mask=mask, align=align), *scale)
