"""What a label file is to the results that are there already."""

import enum
import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.facts import grain_ids
from ecpn_jax.io.files import remembered_checksum
from ecpn_jax.io.images import list_parts
from ecpn_jax.io.masks import is_drawing, read_truth
from ecpn_jax.layout import RECORD
from ecpn_jax.measuring.files import LabelFile, image_beside
from ecpn_jax.measuring.request import Request
from ecpn_jax.results.added_files import may_correct, measured_labels
from ecpn_jax.results.claims import Claim, Piece, any_namesake, first_piece, pieces_of
from ecpn_jax.results.corrections import latest_labels
from ecpn_jax.results.moving import point_at, with_source
from ecpn_jax.results.records import Record, amend_record, read_record
from ecpn_jax.results.reopening import backdrop_of


class Relation(enum.Enum):
    """Of a file outside the results to a sample's folder."""

    REPEATED = "it has the labels that the results came from, so a correction of those still counts"
    REGENERATED = "it has other labels, at the path of the file that the results came from"
    CORRECTION = "it has other labels of the same picture"
    UNRELATED = "it is of another picture"


class Earlier(NamedTuple):
    """Results, and the file whose labels are to take the place of theirs. It may be one of their own."""

    record: Record
    labels: Path


def claim_of(file: LabelFile, request: Request) -> Claim:
    """A file is known by its content, or else by its name and picture. One among results has their name."""
    if _is_in_results(file.path):
        return Claim(file.name, joins=any_namesake)
    path = file.path.resolve()
    own = [] if file.entry else [path]  # a COCO file is many samples'
    return Claim(
        file.name,
        [f"{path.parent.name}_{file.name}"],
        [Piece(path) for path in own],
        own,
        joins=lambda record: relation_of(file, record, request) is not Relation.UNRELATED,
    )


def results_around(path: Path, folder: Path) -> Earlier | None:
    """The results that `path` is or lies among, when it is measured into `folder`."""
    if (around := read_record(path if path.is_dir() else path.parent)) is None:
        return None
    # The folder stands for its sample, and so does an unedited export that is measured in place.
    stands_for_sample = path.is_dir() or (around.folder == folder.resolve() and around.accounts_for(path))
    return Earlier(around, latest_labels(around) if stands_for_sample else path)


def relation_of(file: LabelFile, record: Record, request: Request) -> Relation:
    sources = {piece.path: digest for piece, digest in pieces_of(record).items() if piece.is_labels}
    is_in_place = file.path.resolve() in sources
    try:
        if remembered_checksum(file.path) in sources.values():
            return Relation.REPEATED
        has_same_image = None if is_in_place else _has_same_image(file, record, request)
        if has_same_image is False:
            return Relation.UNRELATED
        picture = next(iter(backdrop_of(record)), None)
        drawn = read_truth(
            file.path, request.kind, record, picture, image=file.entry or record.own_name
        ).labels.clip(0)
    except (EcpnError, OSError):  # the fault shows when they are measured
        if is_in_place:
            return Relation.REGENERATED
        has_own_size = file.entry or not is_drawing(file.path)
        return Relation.UNRELATED if has_own_size else Relation.CORRECTION
    if labels_checksum(drawn) == record.labels_checksum:
        return Relation.REPEATED
    if is_in_place:
        return Relation.REGENERATED
    is_same_picture = has_same_image or may_correct(measured_labels(record), drawn)
    return Relation.CORRECTION if is_same_picture else Relation.UNRELATED


def labels_checksum(labels: np.ndarray) -> str:
    """Of which pixels each grain covers, whatever its number."""
    return hashlib.sha256(np.sort(grain_ids(labels.clip(0))).astype("<u8").tobytes()).hexdigest()


def follow_file(file: LabelFile, record: Record) -> Record:
    """Have the results of a label file point at it as it is now, and at the image beside it."""
    if not first_piece(record).is_labels:  # `ecpn segment` has taken them over
        return record
    checksums = {p.resolve(): remembered_checksum(p) for p in (file.path, image_beside(file)) if p}
    old, new = first_piece(record).path, file.path.resolve()
    if record.sources[old] != checksums[new]:
        amend_record(record := with_source(record, old, new, checksums[new]))
    return point_at(record, checksums, file.name)


def _has_same_image(file: LabelFile, record: Record, request: Request) -> bool | None:
    """None unless both have an image file."""
    given = request.image_named_after(file)
    image = given.files[0] if given else image_beside(file)
    if not (image and record.frames):
        return None
    if remembered_checksum(image) in record.sources.values():
        return True
    from ecpn_jax.samples.reading import pixels_checksum  # labels alone are measured sooner without it

    return pixels_checksum(image, list_parts(image)[0]) in record.picture_marks


def _is_in_results(path: Path) -> bool:
    return path.is_dir() or (path.parent / RECORD).exists()
