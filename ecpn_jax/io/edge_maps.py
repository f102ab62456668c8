"""Edge strength as other programs save it."""

from pathlib import Path

import numpy as np

from ecpn_jax.config import require
from ecpn_jax.io import images


def read_edge_map(path: Path, *, may_be_dark: bool = True) -> np.ndarray:
    """(H, W) uint8, bright on edges, from 1, 8 or 16 bits or from probabilities. Some are dark on white."""
    values = _read_grey(path)
    require(values.ndim == 2 and values.dtype.kind in "biuf", f"{path}: is not one grey image")
    low, high = values.min(), values.max()
    white = 1 if high <= 1 else 65535 if values.dtype == np.uint16 or high > 255 else 255
    require(0 <= low <= high <= white, f"{path}: holds {low:g} to {high:g}, not probabilities of 0 to 1")
    require(white == 1 or not (values % 1).any(), f"{path}: holds {low:g} to {high:g}, not probabilities")
    edges = (values * np.float32(255 / white) + 0.5).astype(np.uint8)
    return ~edges if may_be_dark and np.median(edges) > 200 else edges


def _read_grey(path: Path) -> np.ndarray:
    """The numbers as they are stored, (H, W) if the image is grey."""
    values = images.read_stored(path)
    is_grey = values.ndim == 3 and values.shape[2] in (3, 4) and (values[..., :3] == values[..., :1]).all()
    return values[..., 0] if is_grey else values
