"""Which pages and channels of a TIFF's series make up each frame, and what the file calls it."""

from typing import Any

from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

from ecpn_jax.io.parts import Part
from ecpn_jax.io.readers.ome import Ome
from ecpn_jax.io.readers.tiff_pages import (
    MOST_CHANNELS,
    frame_shape,
    is_channels_last,
    listed_pages,
    page_count,
)
from ecpn_jax.roles import roles_in_labels

_SEVEN_RGB_FRAMES = 21


def frames_of(tiff: TiffFile, series: Any, ome: Ome, index: int, expected: int | None) -> list[Part]:
    """Channels go in threes, as red, green and blue, unless labels or the `expected` count say otherwise."""
    shape, page, count = frame_shape(series), series.keyframe, page_count(series)
    channels = series.shape[2] if is_channels_last(series) else page.samplesperpixel
    if _holds_frames_as_channels(series, channels, expected):
        step = 3 if channels % 3 == 0 and expected != channels else 1
        return [
            Part(shape, "", index, (number,), (first, first + step))
            for number in range(count)
            for first in range(0, channels, step)
        ]
    labels = _page_labels(tiff, series, ome, index)
    may_be_colours = channels == 1 and page.photometric == PHOTOMETRIC.MINISBLACK and count % 3 == 0
    step = 3 if may_be_colours and expected != count and _are_colours(labels, series.axes) else 1
    return [
        Part(shape, labels[first], index, tuple(range(first, first + step)))
        for first in range(0, count, step)
    ]


def has_alpha(page: Any) -> bool:
    return any(kind != EXTRASAMPLE.UNSPECIFIED for kind in page.extrasamples)


def _holds_frames_as_channels(series: Any, channels: int, expected: int | None) -> bool:
    """GDAL calls the bands of a deep photo grey: three, or four with alpha or near infrared."""
    page = series.keyframe
    if page.photometric != PHOTOMETRIC.MINISBLACK or has_alpha(page):
        return channels > 5
    return channels == expected if channels == 4 else channels not in (1, 3)


def _are_colours(labels: list[str], axes: str) -> bool:
    """Whether grey pages are the red, green and blue of frames, rather than frames."""
    if not any(map(_names_a_light, labels)):
        return axes.endswith("CYX") or len(labels) == _SEVEN_RGB_FRAMES
    named = [label for label in labels if _names_a_light(label)]
    role_of = dict(zip(named, roles_in_labels(named) or [], strict=True))
    roles = [role_of.get(label) for label in labels]
    return roles[0::3] == roles[1::3] == roles[2::3]


def _page_labels(tiff: TiffFile, series: Any, ome: Ome, index: int) -> list[str]:
    """From the kind of metadata that names the light or angle of the most pages."""
    count = page_count(series)
    imagej_labels = (tiff.imagej_metadata or {}).get("Labels", [])
    tags = [_tags(page) for page in listed_pages(series)] if count <= 3 * MOST_CHANNELS else []
    descriptions = [str(page.valueof("ImageDescription", "")) for page in tags]
    candidates = [
        ome.channel_names(index),
        [imagej_labels] if isinstance(imagej_labels, str) else imagej_labels,
        [str(page.valueof("PageName", "")) for page in tags],
        [series.name] * count,
        [text if len(text) < 80 and _names_a_light(text) else "" for text in descriptions],
    ]
    whole = [labels for labels in candidates if len(labels) == count]
    return max(whole, key=lambda labels: (sum(map(_names_a_light, labels)), any(labels)))


def _tags(page: Any) -> Any:
    page.parent.filehandle.open()  # a linked file is closed until it is needed
    return page.aspage().tags


def _names_a_light(label: str) -> bool:
    return bool(roles_in_labels([label]))
