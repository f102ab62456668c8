"""Which reader opens which file, and what to do with the formats that none does."""

import contextlib
import logging
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.pixels import BlankImageError
from ecpn_jax.io.readers import photos
from ecpn_jax.io.readers.czi import CziReader
from ecpn_jax.io.readers.reader import Reader
from ecpn_jax.io.readers.tiff import TiffReader


class _Format(NamedTuple):
    """A file is known by the `signature` that it starts with, since people rename files."""

    suffixes: str
    signature: bytes
    reader: Callable[[Path], Reader]
    extra: str | None = None


_FORMATS = (
    _Format(".jpg .jpeg .jpe .jfif .mpo", rb"\xff\xd8", photos.JpegReader),
    _Format(".tif .tiff .btf .tf2 .tf8 .svs .ndpi .scn .bif .qptiff", rb"II|MM", TiffReader),
    _Format(".png", rb"\x89PNG", photos.PngReader),
    _Format(".bmp", rb"BM", photos.BmpReader),
    _Format(".gif", rb"GIF8", photos.GifReader),
    _Format(".webp", rb"RIFF....WEBP", photos.WebpReader),
    _Format(".jp2 .j2k .jpf .jpx", rb"....jP  |\xff\x4f\xff\x51", photos.Jpeg2000Reader),
    _Format(".avif", rb"....ftyp(....){0,6}avi[fs]", photos.AvifReader),
    _Format(".heic .heif .hif", rb"....ftyp(he[iv][cxms]|m[is]f1)", photos.HeifReader, extra="heic"),
    _Format(".czi", rb"ZISRAWFILE", CziReader, extra="czi"),
)
# Many of these begin as a TIFF does, and would be read as their thumbnail.
_EXPORTS = {
    ".3fr .arw .cr2 .cr3 .crw .dng .iiq .nef .nrw .orf .pef .raf .rw2 .rwl .srw .x3f": "JPEG or TIFF",
    ".vsi .nd2 .lif .lof .lsm .oib .oif .oir .zvi .mrxs .vms .isyntax .ims .dm3 .dm4 .dcm": "OME-TIFF",
    ".ecw .sid .vrt": "GeoTIFF",
    ".psd .psb .xcf .jxl .jxr .exr .tga .pcx .pbm .pgm .ppm .pnm": "PNG or TIFF",
}
_EXPORT_AS = {suffix: target for suffixes, target in _EXPORTS.items() for suffix in suffixes.split()}

SUFFIXES = frozenset(suffix for each in _FORMATS for suffix in each.suffixes.split())
UNREADABLE_SUFFIXES = frozenset(_EXPORT_AS)

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters of its log is raised


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Reader]:
    """The reader that suits the file's content, with any failure inside as one line that names it."""
    try:
        with contextlib.closing(_open(path)) as reader:
            yield reader
    except BlankImageError as error:
        raise BlankImageError(f"{path}: {error}") from None
    except (EcpnError, MemoryError):
        raise
    except Exception as error:  # decoders raise all kinds on damaged files
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise EcpnError(f"{path}: cannot be read: {cause}") from error


def _open(path: Path) -> Reader:
    with path.open("rb") as file:
        start = file.read(40)
    if not start:
        raise EcpnError(f"{path}: the file is empty")
    if target := _EXPORT_AS.get(path.suffix.lower()):
        raise EcpnError(f"{path}: {path.suffix} files cannot be read; export them as {target}")
    found = next((each for each in _FORMATS if re.match(each.signature, start, re.DOTALL)), None)
    if found is None:
        raise EcpnError(f"{path}: not a JPEG, PNG, TIFF or other image that can be read; export it as one")
    try:
        return found.reader(path)
    except ImportError:
        if found.extra is None:
            raise
        raise EcpnError(f'{path}: to read this format, run pip install "ecpn-jax[{found.extra}]"') from None
