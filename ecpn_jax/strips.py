"""Images a few rows at a time, so that temporary arrays do not matter even for a whole slide."""

import numpy as np

_STRIP_PIXELS = 1 << 21


def strips(shape: tuple[int, ...]) -> list[slice]:
    rows = max(1, _STRIP_PIXELS // shape[1])
    return [slice(top, min(top + rows, shape[0])) for top in range(0, shape[0], rows)]


def adjacent(image: np.ndarray, rows: slice) -> list[tuple[np.ndarray, np.ndarray]]:
    """The pixels of a strip with those to their right, and with those below them."""
    strip, taller = image[rows], image[rows.start : rows.stop + 1]
    return [(strip[:, :-1], strip[:, 1:]), (taller[:-1], taller[1:])]
