"""One safetensors file holds a model: its arrays, its architecture and how to read its output."""

import dataclasses
import functools
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from flax.traverse_util import flatten_dict, unflatten_dict

from ecpn_jax.config import require, updated
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.models import ECPN, ModelConfig
from ecpn_jax.weights.paths import DEFAULT_PATH, weights_path

FORMAT_VERSION = 1

Variables = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Weights:
    """A trained model.

    Attributes:
      config: the architecture.
      variables: `params` and `batch_stats`, for `ECPN(config).apply`.
      edge_threshold: the edge probability that parts two grains.
      tile_px: the side of the tiles that it is run on.
      zoom: by which images are scaled for it. None for a model that finds each grain's scale itself.
      notes: facts about the training, such as `step`.
    """

    config: ModelConfig
    variables: Variables
    edge_threshold: float = 0.5
    tile_px: int = 256
    zoom: float | None = None
    notes: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require(0 < self.edge_threshold < 1, "edge_threshold must lie between 0 and 1")
        require(self.config.grain_outputs if self.zoom is None else self.zoom > 0, "zoom must be above 0")
        require(self.tile_px >= 128 and self.tile_px % 32 == 0, "tile_px must be 128, 160, 192, ...")


def save_weights(weights: Weights, path: Path, *, half_precision: bool = False) -> None:
    """Write atomically. `half_precision` stores the kernels as float16."""
    arrays = {
        name: np.array(array, np.float16 if half_precision and name.endswith("kernel") else np.float32)
        for name, array in flatten_dict(weights.variables, sep="/").items()
    }
    header = {name: value for name, value in vars(weights).items() if name != "variables"}
    header |= {"config": dataclasses.asdict(weights.config), "format_version": FORMAT_VERSION}
    write_whole(path, safetensors.numpy.save(arrays, {"ecpn-jax": json.dumps(header)}))


def load_weights(name_or_path: str | Path = "default") -> Weights:
    """The shipped weights ("default"), a weights file, or the folder of a training run."""
    path = weights_path(name_or_path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
            require("ecpn-jax" in metadata, "not weights that `ecpn train` wrote")
            header = json.loads(metadata["ecpn-jax"])
            version = header.pop("format_version")
            require(version == FORMAT_VERSION, f"format version {version} needs a newer ecpn-jax")
            arrays = {name: file.get_tensor(name).astype(np.float32) for name in file.keys()}  # noqa: SIM118
        config = updated(ModelConfig(), header.pop("config"), "model.")
        if path != DEFAULT_PATH:  # a test checks those, and tracing the model takes a second
            _require_fit(arrays, config)
        return Weights(config, unflatten_dict(arrays, sep="/"), **header)
    except EcpnError as error:
        raise EcpnError(f"{path}: {error}") from None
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError) as error:
        raise EcpnError(f"{path}: not a whole safetensors file of weights ({error})") from None


@functools.cache
def variable_shapes(config: ModelConfig) -> Variables:
    """Traced once, as a training run asks again and again."""
    return ECPN(config).variable_shapes()


def _require_fit(arrays: dict[str, np.ndarray], config: ModelConfig) -> None:
    wanted = flatten_dict(variable_shapes(config), sep="/")
    for name in sorted(wanted.keys() | arrays.keys()):
        stored, needed = (table[name].shape if name in table else "nothing" for table in (arrays, wanted))
        require(stored == needed, f"the weights do not fit their model: {name} holds {stored}, not {needed}")
        require(bool(np.isfinite(arrays[name]).all()), f"{name} is not finite")
