"""A labelled folder as a TensorFlow Datasets data set, built and read without TensorFlow."""

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.data.folders import folder_fields
from ecpn_jax.errors import EcpnError, refuse
from ecpn_jax.io.paths import require_local
from ecpn_jax.stack import Stack
from ecpn_jax.truth import StatedKind, Truth

try:
    import tensorflow_datasets as tfds
except ImportError:
    raise EcpnError("TFDS data needs the tfds extra: pip install '.[tfds]'") from None


class GrainFields(tfds.core.GeneratorBasedBuilder):
    """Whole, aligned fields with their labels, in one split: training holds out its own validation fields."""

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, labelled: Path | str, *, data_dir: Path | str, labels: StatedKind = "auto") -> None:
        self._labelled, self._label_kind = Path(labelled), labels
        super().__init__(data_dir=str(data_dir), file_format="array_record")

    def _info(self) -> tfds.core.DatasetInfo:
        def tensor(dtype: type, *shape: int | None) -> tfds.features.Tensor:
            return tfds.features.Tensor(shape=shape, dtype=dtype, encoding="zlib")

        features = {
            **{name: tfds.features.Text() for name in ("name", "folder", "digest")},
            "frames": tensor(np.uint8, None, None, None, 3),
            "has_plane": np.bool_,
            "angles_deg": tfds.features.Tensor(shape=(None,), dtype=np.float32),
            "labels": tensor(np.int32, None, None),
            "edges": tensor(np.bool_, None, None),
            "mask": tensor(np.bool_, None, None),
        }
        return tfds.core.DatasetInfo(
            builder=self, description=self.__doc__, features=tfds.features.FeaturesDict(features)
        )

    def _split_generators(self, dl_manager: object) -> dict[str, Iterator]:
        return {"train": self._generate_examples()}

    def _generate_examples(self) -> Iterator[tuple[str, dict[str, Any]]]:
        fields, problems = folder_fields(self._labelled, self._label_kind)
        for field in fields:
            try:
                yield field.name, _encode(field)
            except EcpnError as error:
                problems.append(str(error))
        refuse(problems)


def build(labelled: Path | str, data_dir: Path | str, *, labels: StatedKind = "auto") -> Path:
    """Convert a labelled folder, and return the folder to give to `ecpn train --data`."""
    require_local(data_dir)
    builder = GrainFields(labelled, data_dir=data_dir, labels=labels)
    require(not builder.is_prepared(), f"{builder.data_dir}: holds a data set already; choose a new folder")
    builder.download_and_prepare(download_config=tfds.download.DownloadConfig(try_download_gcs=False))
    return Path(builder.data_dir)


def tfds_fields(folder: Path) -> list[Field]:
    builder = tfds.builder_from_directory(folder)
    require(builder.name == GrainFields.name, f"{folder}: holds {builder.name}, not {GrainFields.name}")
    records = builder.as_data_source("train")
    fields = []
    for index in range(len(records)):
        record = records[index]
        name, group, digest = (record[key].decode() for key in ("name", "folder", "digest"))
        fields.append(Field(name, group, digest, functools.partial(_decode, records, index)))
    return sorted(fields, key=lambda field: field.name)


def _encode(field: Field) -> dict[str, Any]:
    stack, (labels, edges, *_), _ = field.load()
    return {
        **{key: getattr(field, key) for key in ("name", "folder", "digest")},
        "frames": np.stack(stack.frames),
        "has_plane": stack.plane is not None,
        "angles_deg": np.array(stack.angles_deg or (), np.float32),
        "labels": labels.astype(np.int32),
        "edges": np.zeros(stack.shape, bool) if edges is None else edges,
        "mask": np.ones(stack.shape, bool) if stack.mask is None else stack.mask,
    }


def _decode(records: Sequence[dict[str, Any]], index: int) -> Example:
    record = records[index]
    frames, has_plane = record["frames"], int(record["has_plane"])
    stack = Stack(
        plane=frames[0] if has_plane else None,
        crossed=tuple(frames[has_plane:]),
        angles_deg=tuple(record["angles_deg"].tolist()) or None,
        mask=None if record["mask"].all() else record["mask"],
    )
    return Example(stack, Truth(record["labels"], record["edges"] if record["edges"].any() else None))
