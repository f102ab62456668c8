"""A run's folder: claimed once for one config and one set of data, and never overwritten by another."""

import json
from collections.abc import Iterator
from pathlib import Path

import tomli_w
from flax.traverse_util import flatten_dict

from ecpn_jax.config import require
from ecpn_jax.data.dataset import Dataset, Split
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import write_whole
from ecpn_jax.training.settings import TrainConfig, as_table, load_config

CONFIG, DATA, LABEL_KINDS = "config.toml", "data.json", "label_kinds.json"
CACHE, CHECKPOINTS = "ecpn-cache", "checkpoints"

# These change where things are and how much memory is used, but not what is learnt.
_FREE_TO_CHANGE = ("data.sources", "remat", "compare")


def saved_config(run: Path) -> TrainConfig | None:
    return load_config(run / CONFIG) if (run / CONFIG).exists() else None


def has_checkpoints(run: Path) -> bool:
    return any(run.glob(f"{CHECKPOINTS}/[0-9]*"))


def has_reached(run: Path, step: int) -> bool:
    return (run / CHECKPOINTS / str(step)).exists()


def require_free_or_same(run: Path, config: TrainConfig, splits: list[Split]) -> None:
    """Refuse a folder that holds other files, or a run with other settings or data."""
    if (saved := saved_config(run)) is None:
        others = {path.name for path in run.glob("[!.]*")} - {CACHE, CHECKPOINTS}
        require(
            not (others or has_checkpoints(run)),
            f"{run}: holds files but no training run; choose a new folder",
        )
        return
    advice = f"choose a new folder; to go on from this run's weights there, add --init {run}"
    changes = ", ".join(_changes(saved, config))
    require(not changes, f"{run}: was started with other settings ({changes}); {advice}")
    try:
        same_data = not (run / DATA).exists() or json.loads((run / DATA).read_bytes()) == _describe(splits)
    except ValueError:
        raise EcpnError(f"{run / DATA}: is damaged; if the data is the same as before, delete it") from None
    require(same_data, f"{run}: was started on other data, or its files have changed; {advice}")


def claim(run: Path, config: TrainConfig, splits: list[Split], dataset: Dataset) -> None:
    """Record the resolved config, which fields train and which validate, and how their labels were read."""
    texts = {
        CONFIG: tomli_w.dumps(as_table(config)),
        DATA: json.dumps(_describe(splits), indent=1),
        LABEL_KINDS: json.dumps(dataset.label_kinds, indent=1),
    }
    for name, text in texts.items():
        write_whole(run / name, text)


def _changes(saved: TrainConfig, asked: TrainConfig) -> Iterator[str]:
    old, new = (flatten_dict(as_table(config), sep=".") for config in (saved, asked))
    for key in old:
        if old[key] != new[key] and key not in _FREE_TO_CHANGE:
            yield f"{key} was {old[key]}, not {new[key]}"


def _describe(splits: list[Split]) -> list[dict[str, dict[str, str]]]:
    return [
        {
            part: {field.name: field.digest for field in getattr(split, part)}
            for part in ("training", "validation")
        }
        for split in splits
    ]
