"""JPEG data, decoded only if it is undamaged. Ordinary decoders fill in what is lost, without a word."""

import re
from collections.abc import Iterator

import numpy as np
import simplejpeg

_START, _END = b"\xff\xd8", b"\xff\xd9"
_MARKER = re.compile(rb"\xff[^\x00\x01\xff\xd0-\xd8]")
_HUFFMAN_TABLES, _SCAN, _SEQUENTIAL_FRAMES = 0xC4, 0xDA, (0xC0, 0xC1)
_ALL_COEFFICIENTS = b"\x00\x3f\x00"
_END_OF_BLOCK = b"\x00"

_LOST_DATA = re.compile(r"(?i)premature end|bad \w+ code|instead of RST|progression|marker type|structure")
_LEFT_OVER = re.compile(r"(\d+) extraneous bytes")
_BEFORE_THE_END = "before marker 0xd9"
_MOST_PADDING_BYTES = 128
_BLANK_SECTOR = bytes(256)
_DAMAGED = "its JPEG data is damaged or cut short; copy it again from the original"


def decode(data: bytes, *, reduced: bool = False) -> np.ndarray | None:
    """(H, W, 3) uint8, `reduced` as far as is quick. None if it has a quirk that needs a lenient decoder."""
    least_px = int(reduced)
    stream = _tidied(data)
    try:
        return simplejpeg.decode_jpeg(stream, min_height=least_px, min_width=least_px, strict=True)
    except (ValueError, KeyError) as complaint:
        if _LOST_DATA.search(str(complaint)) or not _leaves_only_padding(stream, str(complaint)):
            raise ValueError(_DAMAGED) from None
        return None


def _leaves_only_padding(stream: bytes, complaint: str) -> bool:
    """Damage can end a picture early and leave no break to see, so long padding must be a plain filler."""
    left_over = _LEFT_OVER.search(complaint)
    if not left_over or (count := int(left_over[1])) <= _MOST_PADDING_BYTES:
        return True
    steps = np.diff(np.frombuffer(stream.removesuffix(_END)[-count:], np.uint8))
    return complaint.endswith(_BEFORE_THE_END) and not np.ptp(steps)  # one byte over and over, or a count


def _tidied(data: bytes) -> bytes:
    """Without the harmless faults that cameras leave, since the decoder stops at its first complaint."""
    pieces, is_sequential = [_START], False
    zero_symbols: dict[int, bytes] = {}
    for segment, following in _segments(data):
        if segment == _END:
            return b"".join([*pieces, _END])
        is_sequential |= segment[1] in _SEQUENTIAL_FRAMES
        if segment[1] == _HUFFMAN_TABLES:
            zero_symbols.update(_zero_symbols(segment))
        if segment[1] == _SCAN:
            segment = segment[:-3] + _ALL_COEFFICIENTS if is_sequential else segment
            pieces += segment, following if _codes_flat_as_zeros(segment, zero_symbols) else _coded(following)
        else:
            pieces.append(segment)
    # A progressive picture that ends between two scans would only look blurred.
    return b"".join([*pieces, _END] if is_sequential else pieces)


def _segments(data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each marker with its contents, and what lies between that and the next."""
    marker = _MARKER.search(data)
    while marker and marker[0] != _END:
        start = marker.start()
        end = marker.end() + int.from_bytes(data[start + 2 : start + 4])
        marker = _MARKER.search(data, end)
        yield data[start : max(end, start + 2)], data[end : marker.start() if marker else None]
    if marker:
        yield _END, b""


def _zero_symbols(segment: bytes) -> Iterator[tuple[int, bytes]]:
    """For each Huffman table, the symbol whose code is all zeros."""
    tables = segment[4:]
    while tables:
        yield tables[0], tables[17:18]
        tables = tables[17 + sum(tables[1:17]) :]


def _codes_flat_as_zeros(scan: bytes, zero_symbols: dict[int, bytes]) -> bool:
    """Whether a long run of zeros may be a flat area, such as a black surround."""
    holds_only_means = scan[-2] == 0
    ac_tables = [0x10 | tables & 0x0F for tables in scan[6:-3:2]]
    return holds_only_means or all(zero_symbols.get(table) == _END_OF_BLOCK for table in ac_tables)


def _coded(following: bytes) -> bytes:
    """A scan's data without its padding. Zeros within it are a lost sector, yet may decode."""
    coded = following.rstrip(b"\0")
    if _BLANK_SECTOR in coded:
        raise ValueError(_DAMAGED)
    return following[: len(coded) + _MOST_PADDING_BYTES // 4]
