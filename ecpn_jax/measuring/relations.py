"""What a label file is to the results that are there already."""

from pathlib import Path
from typing import NamedTuple

from ecpn_jax.io.files import remembered_checksum
from ecpn_jax.layout import RECORD
from ecpn_jax.measuring.files import LabelFile, image_beside
from ecpn_jax.results.claims import Claim, Piece, pieces_of
from ecpn_jax.results.corrections import correction_in, latest_labels
from ecpn_jax.results.moving import point_at
from ecpn_jax.results.records import Record, read_record


class Earlier(NamedTuple):
    """Results, and the file whose labels are to take the place of theirs. It may be one of their own."""

    record: Record
    labels: Path


def claim_of(file: LabelFile) -> Claim:
    """A file is known by its content; one in a folder of results, or a COCO entry, by its sample's name."""
    if file.entry or _is_in_results(file.path):
        return Claim(file.name, joins_namesake=True)
    path = file.path.resolve()
    return Claim(file.name, pieces=[Piece(path)], files=[path], joins_namesake=True)


def follow_renamed_files(file: LabelFile, folder: Path) -> None:
    """Have the results of a label file point at it, and at the image beside it."""
    record = None if _is_in_results(file.path) else read_record(folder)
    if record and any(piece.is_labels for piece in pieces_of(record)):
        paths = filter(None, [file.path, image_beside(file)])
        point_at(record, {path.resolve(): remembered_checksum(path) for path in paths}, file.name)


def earlier_results(path: Path, folder: Path) -> Earlier | None:
    """The results that a file or folder corrects or repeats, when it is measured into `folder`.

    None if its labels are new, and owe nothing to what `folder` holds.
    """
    if around := read_record(path if path.is_dir() else path.parent):
        # The folder stands for its sample, and so does an unedited export that is measured in place.
        stands_for_sample = path.is_dir() or (around.folder == folder.resolve() and around.accounts_for(path))
        return Earlier(around, latest_labels(around) if stands_for_sample else path)
    if (record := read_record(folder)) is None:
        return None
    if record.sources.get(path.resolve()) == remembered_checksum(
        path
    ):  # measured before, and perhaps corrected since
        correction = correction_in(record)
        return Earlier(record, correction) if correction else None
    is_correction_saved_elsewhere = "method" in record.settings
    return Earlier(record, path) if is_correction_saved_elsewhere else None


def _is_in_results(path: Path) -> bool:
    return path.is_dir() or (path.parent / RECORD).exists()
