"""A labelled folder, or a folder of results, as a source of fields."""

import functools
import hashlib
from pathlib import Path

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.data.fields import Example, Field
from ecpn_jax.io.files import checksum, checksum_with_siblings, remembered_checksum
from ecpn_jax.labelled import LabelledSample, Labels, pair_up, truth_of
from ecpn_jax.metrics.overlaps import renumbered
from ecpn_jax.results.own_masks import own_mask_file
from ecpn_jax.results.records import read_record
from ecpn_jax.samples.reading import read_sample
from ecpn_jax.truth import UNLABELLED, StatedKind, Truth


def folder_fields(folder: Path, kind: StatedKind) -> tuple[list[Field], list[str]]:
    """The fields, and a line on each problem that the file names already show."""
    pairs, problems = pair_up(folder)
    return [Field(p.name, p.category, _digest(p), functools.partial(_load, p, kind)) for p in pairs], problems


def _digest(pair: LabelledSample) -> str:
    images = [pair.sample.checksums[path.resolve()] for path in pair.sample.files]
    contents = [*images, _labels_checksum(pair.labels), *_own_mask_checksum(pair)]
    return hashlib.sha256(
        repr((contents, [str(frame.role) for frame in pair.sample.frames])).encode()
    ).hexdigest()[:24]


def _labels_checksum(labels: Labels) -> str:
    return remembered_checksum(labels.path) if labels.entry else checksum_with_siblings(labels.path)


def _own_mask_checksum(pair: LabelledSample) -> list[str]:
    """Of a mask that a person has edited in a folder of results."""
    record = read_record(pair.labels.path.parent)
    mask = record and own_mask_file(record)
    return [checksum(mask)] if mask else []


def _load(pair: LabelledSample, kind: StatedKind) -> Example:
    reading = read_sample(pair.sample)
    stack = reading.stack
    labels, edges, decided, _ = truth_of(pair.labels, pair.sample, kind, reading.origin, stack.frames[0])
    require(bool((labels >= 0).any()), f"{pair.labels}: every pixel is unlabelled")
    return Example(stack, Truth(np.where(labels < 0, UNLABELLED, renumbered(labels)), edges, decided))
