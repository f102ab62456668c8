"""Labelled fields of view, each read only when it is asked for, and their split."""

import hashlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ecpn_jax.data.settings import DataConfig
from ecpn_jax.stack import Stack
from ecpn_jax.truth import Truth


class Example(NamedTuple):
    """`corrected` is (H, W) bool, True where the truth overrules the model that is being fine-tuned."""

    stack: Stack
    truth: Truth
    corrected: np.ndarray | None = None


class Field(NamedTuple):
    """One field of view.

    Attributes:
      digest: changes when its content does.
      load: may raise `EcpnError`. It can be pickled and run in a worker, unless the field `needs_device`.
    """

    name: str
    folder: str
    digest: str
    load: Callable[[], Example]
    needs_device: bool = False


def split_fields(fields: list[Field], config: DataConfig) -> tuple[list[Field], list[Field]]:
    """Training and validation fields. The split depends on names alone, so every seed has the same one."""

    def group(field: Field) -> str:
        return field.folder if config.split_by == "folder" else field.name

    groups = sorted(set(map(group, fields)), key=lambda name: hashlib.sha256(name.encode()).digest())
    held_out = set(groups[: int(config.validation_share * len(groups) + 1e-9)])
    return [f for f in fields if group(f) not in held_out], [f for f in fields if group(f) in held_out]
