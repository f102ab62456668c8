"""`composition.json`: what a sample is made of, for the tables at the top of its output folder."""

import contextlib

from ecpn_jax.errors import EcpnError
from ecpn_jax.grains.composition import Composition, Part
from ecpn_jax.io.files import checksum
from ecpn_jax.io.versioned import encode_versioned, read_versioned
from ecpn_jax.layout import SAMPLE_COMPOSITION
from ecpn_jax.results.added_files import measured_labels
from ecpn_jax.results.measured_grains import analysed_again
from ecpn_jax.results.own_masks import mask_has_changed
from ecpn_jax.results.records import Record

FORMAT_VERSION = 1


def encode_composition(composition: Composition) -> str:
    return encode_versioned(FORMAT_VERSION, composition._asdict())


def composition_checksums(record: Record) -> list[str]:
    """Empty for a sample with neither classes nor dye."""
    return (record.written or {}).get(SAMPLE_COMPOSITION, [])


def read_composition(record: Record) -> Composition | None:
    """From its file; or from the labels, if a person has changed or deleted that."""
    if not (known := composition_checksums(record)):
        return None
    with contextlib.suppress(FileNotFoundError):
        if checksum(path := record.folder / SAMPLE_COMPOSITION) in known:
            return Composition(**read_versioned(path, FORMAT_VERSION)[1])
    if mask_has_changed(record) or (labels := measured_labels(record)) is None:
        raise EcpnError(f"{record.folder}: has edits that are not measured")
    return analysed_again(record, labels).composition


def parts_of(record: Record) -> list[Part]:
    """Empty if it has none, or if they are lost until its edits are measured."""
    with contextlib.suppress(EcpnError):
        if composition := read_composition(record):
            return composition.parts
    return []
