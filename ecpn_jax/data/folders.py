"""A labelled folder, or a folder of results, as a source of fields."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.io.labelled import LabelledSample, pair_up, read_truth
from ecpn_jax.io.layout import MASK
from ecpn_jax.io.records import checksum, read_record
from ecpn_jax.metrics.overlaps import renumbered
from ecpn_jax.reading import read_sample
from ecpn_jax.truth import UNLABELLED, LabelKind, Truth


def folder_fields(folder: Path, kind: LabelKind) -> tuple[list[Field], list[str]]:
    """The fields, and a line on each problem that the file names already show."""
    pairs, problems = pair_up(folder)
    return [Field(p.name, p.category, _digest(p), functools.partial(_load, p, kind)) for p in pairs], problems


def _digest(pair: LabelledSample) -> str:
    contents = [checksum(path) for path in (*pair.sample.files, pair.label_path)]
    return hashlib.sha256(
        repr((contents, [str(frame.role) for frame in pair.sample.frames])).encode()
    ).hexdigest()[:24]


def _load(pair: LabelledSample, kind: LabelKind) -> Example:
    record = read_record(pair.label_path.parent)  # results say how their images were read
    mask = record.folder / MASK if record and (record.folder / MASK).exists() else None
    stack = read_sample(pair.sample, mask=mask, align=not record or record.settings.get("align", True)).stack
    labels, edges = read_truth(pair.label_path, kind, shape=stack.shape)
    sizes = [" x ".join(map(str, shape[::-1])) for shape in (labels.shape, stack.shape)]
    require(sizes[0] == sizes[1], f"{pair.label_path}: is {sizes[0]} pixels, but its image is {sizes[1]}")
    require(bool((labels >= 0).any()), f"{pair.label_path}: every pixel is unlabelled")
    return Example(stack, Truth(np.where(labels < 0, UNLABELLED, renumbered(labels)), edges))
