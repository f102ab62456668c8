"""Formats 1 and 2 hold no checksums of tables and pictures. Unchanged ones are known by their content."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from ecpn_jax import layout
from ecpn_jax.drawing import figures, pictures
from ecpn_jax.drawing.svg import without_size
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.files import checksum
from ecpn_jax.results.added_files import measured_labels
from ecpn_jax.results.measured_grains import analysed_again
from ecpn_jax.results.own_masks import mask_has_changed
from ecpn_jax.results.records import Record
from ecpn_jax.results.tables import write_tables

_LAST_COLUMN = "weight_by_grid"
_HEADER_BYTES, _JPEG_SCAN = 1024, b"\xff\xda"
_PNG_CHUNK_TYPE, _ZLIB_FLAGS, _FASTEST_BELOW = slice(37, 41), slice(42, 43), b"\x40"


def written_by_us(record: Record) -> dict[str, list[str]]:
    """The record's `written`, or what it would have been."""
    if record.written is not None:
        return record.written
    folder = record.folder
    paths = [folder / layout.FACTS, *(path for pair in pictures.find_previews(folder) for path in pair)]
    paths += [] if mask_has_changed(record) else [folder / layout.MASK]
    paths += [folder / name for name, content in _made_again(record) if _holds(folder / name, content)]
    images = (folder / name for name in (layout.OVERLAY, layout.EDGES, *layout.EXTINCTION_IMAGES))
    paths += filter(_has_our_header, images)
    return {path.relative_to(folder).as_posix(): [checksum(path)] for path in paths if path.exists()}


def _holds(path: Path, content: bytes) -> bool:
    return path.is_file() and path.read_bytes() == content


def _made_again(record: Record) -> Iterator[tuple[str, bytes]]:
    for name, svg in figures.sample_figures(record.summary, record.plots).items():
        yield name, without_size(svg).encode()
    if (labels := measured_labels(record)) is None:
        return
    with contextlib.suppress(EcpnError), tempfile.TemporaryDirectory() as scratch:
        analysis = analysed_again(record, labels)
        names = list(analysis.table)
        table = {name: analysis.table[name] for name in names[: names.index(_LAST_COLUMN) + 1]}
        write_tables(Path(scratch).joinpath, analysis._replace(table=table))
        yield from ((path.name, path.read_bytes()) for path in Path(scratch).iterdir())


def _has_our_header(path: Path) -> bool:
    """An editor saves a picture with its own compression and tags."""
    try:
        with path.open("rb") as file:
            header = file.read(_HEADER_BYTES)
        if path.suffix == ".tif":
            return b"tifffile.py" in header
        if path.suffix == ".png":
            return header[_PNG_CHUNK_TYPE] == b"IDAT" and header[_ZLIB_FLAGS] < _FASTEST_BELOW
        with Image.open(path) as picture:
            blank = pictures.encode_overlay(Image.new("RGB", picture.size))
        return header.startswith(blank.partition(_JPEG_SCAN)[0])
    except OSError:
        return False
