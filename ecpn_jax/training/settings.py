"""A training run's settings, from named presets, TOML files and overrides."""

import dataclasses
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any, Literal

from ecpn_jax.config import parse_overrides, require, updated
from ecpn_jax.data.augmentation import AugmentConfig
from ecpn_jax.data.settings import DataConfig
from ecpn_jax.errors import EcpnError
from ecpn_jax.models import PRESETS, ModelConfig
from ecpn_jax.training.losses import LossConfig
from ecpn_jax.training.optimizer import OptimizerConfig

FORMAT_VERSION = 2


@dataclass(frozen=True)
class TrainConfig:
    """Everything that decides what a run learns.

    Attributes:
      init: "imagenet" or "sam", whichever the encoder is, perhaps with ":FOLDER"; "random"; or weights to go
        on from: "default", a file or a run.
      seed: of the first weights, the patches and their augmentation.
      epochs: the length of the run in the unit of the learning rate's cycles.
      steps: of the whole run. With None, an epoch is one pass over the data's patches.
      batch_size: the patches in one step, over all devices.
      accumulate: into how many parts a batch is cut, to fit in memory.
      remat: recompute activations in the backward pass, to save memory.
      dtype: of the activations. "auto" is bfloat16 where the hardware has it.
      checkpoint_every: the steps between checkpoints, each with a validation.
      freeze_statistics: keep the batch statistics of `init`, which a few small batches would skew.
      compare: end by scoring the weights of `init` and the new ones side by side.
    """

    init: str = "imagenet"
    seed: int = 0
    epochs: int = 3
    steps: int | None = 3000
    batch_size: int = 8
    accumulate: int = 1
    remat: bool = False
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"
    checkpoint_every: int = 250
    freeze_statistics: bool = False
    compare: bool = False
    model: ModelConfig = PRESETS["tiny"]
    data: DataConfig = field(default_factory=DataConfig)
    augment: AugmentConfig = field(default_factory=AugmentConfig)
    loss: LossConfig = field(default_factory=LossConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)

    def __post_init__(self) -> None:
        for name in ("epochs", "steps", "batch_size", "accumulate", "checkpoint_every"):
            require(getattr(self, name) is None or getattr(self, name) > 0, f"{name} must be above 0")
        require(0 <= self.seed < 2**31, "seed must be from 0 to 2147483647")


def starts_from_weights(init: str) -> bool:
    return init.partition(":")[0] not in ("imagenet", "sam", "random")


def preset_for(init: str | None) -> str:
    """The preset that suits a starting point."""
    if init and starts_from_weights(init):
        return "finetune"
    return "sam" if init and init.startswith("sam") else "default"


def preset_names() -> list[str]:
    files = resources.files("ecpn_jax.configs").iterdir()
    return sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml"))


def load_config(name_or_path: str | Path = "default", overrides: Iterable[str] = ()) -> TrainConfig:
    """A preset or a TOML file, then each `key=value`. A file starts from the preset that its `base` names."""
    name = str(name_or_path)
    source = resources.files("ecpn_jax.configs") / f"{name}.toml" if name in preset_names() else Path(name)
    require(
        source.is_file(), f"{name}: no such config; give a TOML file or one of {', '.join(preset_names())}"
    )
    try:
        table = tomllib.loads(source.read_text("utf-8-sig"))
        version, base = table.pop("format_version", 1), table.pop("base", None)
        require(version in (1, FORMAT_VERSION), f"format version {version} needs a newer ecpn-jax")
        if version == 1 and table.get("model") == "small":  # the name went with the shipped model
            table["model"] = "tiny"
        require(base is None or base in preset_names(), f"base must be one of {', '.join(preset_names())}")
        config = _changed(load_config(base) if base else TrainConfig(), table)
    except (EcpnError, ValueError) as error:
        raise EcpnError(f"{name}: {error}") from None
    for override in overrides:
        config = _changed(config, parse_overrides([override]))
    return config


def as_table(config: TrainConfig) -> dict[str, Any]:
    """The TOML table that `load_config` reads back."""
    table = dataclasses.asdict(
        config, dict_factory=lambda items: {k: "none" if v is None else v for k, v in items}
    )
    return {"format_version": FORMAT_VERSION, **table}


def _changed(config: TrainConfig, table: Mapping[str, Any]) -> TrainConfig:
    if isinstance(preset := table.get("model"), str):
        require(preset in PRESETS, f"model must be one of {', '.join(PRESETS)}, not '{preset}'")
        table = {**table, "model": dataclasses.asdict(PRESETS[preset])}
    return updated(config, table)
