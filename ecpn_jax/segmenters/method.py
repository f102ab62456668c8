"""A segmenter as a user describes it."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ecpn_jax import segmenters
from ecpn_jax.config import require
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.lengths import parse_length_mm, parse_length_px
from ecpn_jax.stack import Segmenter
from ecpn_jax.weights.paths import weights_path


@dataclass(frozen=True)
class Method:
    """The options of every command that finds grains.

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
        self._options(pixel_size_mm=1.0)  # refuses a grain size that cannot be read

    def segmenter(self, pixel_size_mm: float | None) -> Segmenter:
        """For a sample of this scale. It is loaded once."""
        return self._segmenter(self._options(pixel_size_mm))

    def describe(self, pixel_size_mm: float | None) -> dict[str, Any]:
        """Plain values for the record. Weights go by name alone, as results are sent on."""
        described = {"method": self.name, **self._options(pixel_size_mm)}
        if "weights" in described:
            described["weights"] = Path(str(described["weights"])).name
        return described

    def load(self) -> Segmenter:
        """Import and check now what the first call would, so that wrong weights or settings show at once."""
        return self._segmenter(self._fixed_options())

    def weights_file(self) -> Path | None:
        return (
            weights_path(str(self._fixed_options().get("weights", "default")))
            if self.name == "ecpn"
            else None
        )

    def _options(self, pixel_size_mm: float | None) -> dict[str, Any]:
        """What `load_segmenter` is told for a sample of this scale."""
        if (size_mm := self._grain_size_mm()) is None:
            return self._fixed_options()
        if pixel_size_mm is None:
            raise EcpnError(f"a grain size of {self.grain_size} needs a scale; give --pixel-size, or pixels")
        return self._fixed_options() | {"grain_size_px": size_mm / pixel_size_mm}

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
