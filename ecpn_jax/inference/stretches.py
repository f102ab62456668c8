"""A label image by its stretches of one label, and by the places where labels meet.

Both are far fewer than its pixels. They come a strip at a time, as indices into the flattened image.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ecpn_jax.strips import strips


class Stretches(NamedTuple):
    """Those of a strip of rows, which they cover in order. They may run on into the next row."""

    rows: slice
    label: np.ndarray
    start: np.ndarray
    length: np.ndarray


def stretches(labels: np.ndarray) -> Iterator[Stretches]:
    for rows in strips(labels.shape):
        flat = labels[rows].ravel()
        start = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
        yield Stretches(rows, flat[start], start, np.diff(start, append=flat.size))


def contacts(labels: np.ndarray, *images: np.ndarray) -> Iterator[list[np.ndarray]]:
    """(2, N) of the labels, and of each image, on either side of the pixel sides that part two labels."""
    width = labels.shape[1]
    for rows in strips(labels.shape):
        flats = [image[rows.start : rows.stop + 1].ravel() for image in (labels, *images)]
        own = flats[0][: (rows.stop - rows.start) * width]
        differs = own[1:] != own[:-1]
        differs[width - 1 :: width] = False
        for step, first in ((1, differs), (width, flats[0][width:] != flats[0][:-width])):
            sides = np.flatnonzero(first) + np.array([[0], [step]])
            yield [flat.take(sides) for flat in flats]
