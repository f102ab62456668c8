"""Which character a blot is most like, by the directions of its edges. These vary little between fonts."""

import functools
import itertools
import string
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_SIDE_PX, _PAD_PX, _ZONES, _DIRECTIONS = 20, 2, 5, 8
_PRINTED = (*string.digits, *string.ascii_letters, "00", "000", "mm", "um")
# Forms that Pillow's font lacks, as strokes through points "xy" of a grid from 0 to 9.
_STROKED = (
    ("1", "02 30 39"),
    ("1", "01 30 39,09 69"),
    ("1", "01 20 29,09 49"),
    ("0", "20 40 62 67 49 29 07 02 20,34 35"),
    ("0", "20 40 62 67 49 29 07 02 20,17 52"),
    ("2", "02 10 40 51 53 09 59 68"),
    ("3", "00 60 24 44 66 67 49 19 08"),
    ("4", "49 40 06 66"),
    ("5", "50 20 13 44 56 57 39 09"),
    ("5", "50 10 04 23 43 65 67 49 29 07"),
    ("5", "50 10 14 33 54 66 58 39 19 08"),
    ("5", "51 50 10 04 23 43 55 57 39 19 08 07"),
    ("5", "50 10 13 33 55 57 39 09 08"),
    ("2", "02 01 20 40 51 53 08 09 59 57"),
    ("3", "01 20 40 52 34 24,34 55 67 49 29 08"),
    ("7", "02 00 60 29"),
    ("µ", "00 09,05 16 36 55,50 56"),
    ("µ", "00 09,05 16 36 55,50 55 66"),
    ("m", "00 10 15,11 30 40 51 55,51 70 80 91 95,05 25,45 65,85 95"),
    ("m", "00 09,01 20 30 41 49,41 60 70 81 89"),
    # the seven segments of a camera's date stamp
    ("0", "00 50 59 09 00"),
    ("2", "00 50 54 04 09 59"),
    ("3", "00 50 59 09,14 54"),
    ("4", "00 04 54,50 59"),
    ("5", "50 00 04 54 59 09"),
    ("6", "50 00 09 59 54 04"),
    ("8", "00 50 59 09 00,04 54"),
    ("9", "54 04 00 50 59 09"),
)


def alphabet() -> list[str]:
    return _templates()[0]


def likeness(blots: Sequence[np.ndarray]) -> np.ndarray:
    """(blots, alphabet) scores up to 1, for uint8 pictures that are bright on the ink and cropped to it."""
    _, features, aspects = _templates()
    misfit = np.abs(_log_aspects(blots)[:, None] - aspects)
    return _features(blots) @ features.T - 0.25 * np.maximum(misfit - 0.25, 0)


@functools.cache
def _templates() -> tuple[list[str], np.ndarray, np.ndarray]:
    names, pictures = zip(*_drawn(), strict=True)
    blots = [np.asarray(picture.crop(picture.getbbox())) for picture in pictures]
    return list(names), _features(blots), _log_aspects(blots)


def _drawn() -> Iterator[tuple[str, Image.Image]]:
    font = ImageFont.load_default(32)
    for text in _PRINTED:
        picture = Image.new("L", (80, 48))
        ImageDraw.Draw(picture).text((4, 4), text, 255, font)
        yield text, picture
        plain = np.asarray(picture)
        bold = np.maximum.reduce([np.roll(plain, (y, x), (0, 1)) for y in range(2) for x in range(4)])
        yield text, Image.fromarray(bold)
    for text, strokes in _STROKED:
        for width in (4, 8):
            picture = Image.new("L", (56, 56))
            for stroke in strokes.split(","):
                points = [(10 + 4 * int(x), 10 + 4 * int(y)) for x, y in map(tuple, stroke.split())]
                ImageDraw.Draw(picture).line(points, 255, width, "curve")
            yield text, picture
    for shape in ("rectangle", "ellipse"):  # plain shapes have no name
        for width in (4, 12, 24, 36):
            picture = Image.new("L", (40, 40))
            getattr(ImageDraw.Draw(picture), shape)((0, 0, width, 30), 255)
            yield "", picture
    for width, pen in itertools.product((14, 30, 60), (3, 8)):
        picture = Image.new("L", (64, 32))
        ImageDraw.Draw(picture).rectangle((0, 0, width, 30), None, 255, pen)
        yield "0", picture
        yield "C", picture.crop((0, 0, width * 2 // 3, 32))


def _log_aspects(blots: Sequence[np.ndarray]) -> np.ndarray:
    return np.log([blot.shape[1] / blot.shape[0] + 0.1 for blot in blots])


def _features(blots: Sequence[np.ndarray]) -> np.ndarray:
    """Unit vectors: how much edge runs in each direction, in each zone."""
    size = _SIDE_PX + 2 * _PAD_PX
    squares = np.zeros((len(blots), size, size), np.float32)
    for square, blot in zip(squares, blots, strict=True):
        resized = Image.fromarray(blot).resize((_SIDE_PX, _SIDE_PX), Image.Resampling.BILINEAR)
        square[_PAD_PX:-_PAD_PX, _PAD_PX:-_PAD_PX] = np.asarray(resized)
    down, across = squares[:, 2:, 1:-1] - squares[:, :-2, 1:-1], squares[:, 1:-1, 2:] - squares[:, 1:-1, :-2]
    angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False, dtype=np.float32)[:, None, None]
    along = down[:, None] * np.sin(angles) + across[:, None] * np.cos(angles)
    edges = np.maximum(along - 0.7 * np.hypot(down, across)[:, None], 0)
    centres = np.linspace(1.5, size - 4.5, _ZONES, dtype=np.float32)[:, None]
    pooling = np.exp(-0.5 * ((np.arange(size - 2, dtype=np.float32) - centres) / 2.2) ** 2)
    features = np.sqrt(pooling @ edges @ pooling.T).reshape(len(blots), -1)
    features -= features.mean(axis=1, keepdims=True)
    return features / np.linalg.norm(features, axis=1, keepdims=True)
