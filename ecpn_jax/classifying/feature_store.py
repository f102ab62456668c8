"""The features of a sample's grains, each worked out once and kept in a file that may be deleted."""

import contextlib
import functools
import json
from collections.abc import Callable

import numpy as np
import safetensors
import safetensors.numpy

from ecpn_jax.classifying.features import features_version, grain_features
from ecpn_jax.classifying.learning import Features
from ecpn_jax.io.files import write_whole
from ecpn_jax.results.records import Record
from ecpn_jax.stack import Stack

_FILE, _IDS = ".features.safetensors", "grain ids"
_LARGEST_HALF = float(np.finfo(np.float16).max)


class FeatureStore:
    """Grains go by their identity, so an edited one is described anew. Values have half precision."""

    def __init__(self, record: Record) -> None:
        self._path, self.terms = record.folder / _FILE, terms_of(record)

    def lacks(self, ids: np.ndarray) -> np.ndarray:
        """(N,) bool."""
        return ~np.isin(ids, self._arrays[_IDS])

    def complete(
        self, ids: np.ndarray, label: np.ndarray, labels: np.ndarray, read: Callable[[], Stack]
    ) -> None:
        """Describe those of these grains that it lacks. Only then are the images read."""
        if not (is_new := self.lacks(ids)).any():
            return
        found = grain_features(read(), labels, label[is_new])
        new = {name: as_stored(rows) for name, rows in found.items()}
        known = self._arrays if self._arrays.keys() == {_IDS, *new} else {}
        self._arrays = {
            name: np.concatenate([known[name], rows]) if known else np.ascontiguousarray(rows)
            for name, rows in (new | {_IDS: ids[is_new]}).items()
        }
        with contextlib.suppress(OSError):  # only time is at stake
            write_whole(self._path, safetensors.numpy.save(self._arrays, {"terms": self.terms}))

    def features_of(self, ids: np.ndarray) -> Features:
        """Of grains that it has, without a scale."""
        order = np.argsort(self._arrays[_IDS])
        rows = order[np.searchsorted(self._arrays[_IDS], ids, sorter=order)]
        return {name: block[rows].astype(np.float32) for name, block in self._arrays.items() if name != _IDS}

    @functools.cached_property
    def _arrays(self) -> dict[str, np.ndarray]:
        with (
            contextlib.suppress(OSError, safetensors.SafetensorError),
            safetensors.safe_open(self._path, "numpy") as file,
        ):
            if (file.metadata() or {}).get("terms") == self.terms:
                return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        return {_IDS: np.zeros(0, np.uint64)}


def as_stored(block: np.ndarray) -> np.ndarray:
    return block.clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)


def terms_of(record: Record) -> str:
    """All that a grain's features depend on, besides its pixels."""
    frames = [(record.mark_of(frame), frame.role) for frame in record.frames]
    return json.dumps([features_version(), frames, record.aligned, record.shape])
