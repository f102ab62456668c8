"""The pure colours that software draws with, and how near a pixel is to one."""

from collections.abc import Iterator

import numpy as np

# To brightness and two colour differences. These count for less, as JPEG blurs them.
_OPPONENTS = np.array([[0.3, 0.59, 0.11], [0.3, -0.25, -0.05], [-0.1, -0.2, 0.3]], np.float32)
_FAINTEST, _ORANGE = 130, 210


def ink_planes(picture: np.ndarray) -> Iterator[tuple[np.ndarray, tuple[int, ...]]]:
    """How white, black, light, dark, warm (red to yellow), green and blue each pixel is, as uint8.

    Each comes with the levels that part strokes from their ground. The high ones suit bold strokes on any
    ground, and the low ones thin strokes, which blend with it. A colour that the picture lacks is left out.
    """
    red, green, blue = (np.ascontiguousarray(picture[..., channel]) for channel in range(3))
    yellow = np.maximum(red, green)
    yield np.minimum(np.minimum(red, green), blue), (225,)
    yield ~np.maximum(yellow, blue), (225,)
    yield green, (145,)
    yield ~green, (130,)
    for strong, weak in ((red, blue), (green, np.maximum(red, blue)), (blue, yellow)):
        plane = excess(strong, weak)
        if plane.max(initial=0) >= _FAINTEST:
            yield plane, (170, 90)
        if strong is red and np.count_nonzero(plane >= _ORANGE) > 100:
            yield thickened(plane), (170,)


def thickened(plane: np.ndarray) -> np.ndarray:
    """By two pixels all round, which joins the seven segments of a date stamp's digits."""
    thick = plane.copy()
    for view in (thick, thick, thick.T, thick.T):
        np.maximum(view[1:], view[:-1].copy(order="K"), out=view[1:])
        np.maximum(view[:-1], view[1:].copy(order="K"), out=view[:-1])
    return thick


def excess(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The difference of unsigned numbers, or 0 where it would be negative."""
    return np.maximum(one, other) - other


def distance(pixels: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Between colours. From black to white it is 255."""
    apart = np.subtract(pixels, colour, dtype=np.float32) @ _OPPONENTS.T
    return np.sqrt(np.einsum("...c,...c->...", apart, apart))


def impurity(colour: np.ndarray) -> float:
    """The distance to the nearest of black, white, orange and the fully saturated colours."""
    corner = np.where(colour > 127, 255, 0)
    orange = (255, colour[1], 0)
    return float(distance(np.array([corner, orange]), colour).min())


def runs_of(flags: np.ndarray) -> np.ndarray:
    """(N, 2) starts and stops of the stretches in which a 1D array is True."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
