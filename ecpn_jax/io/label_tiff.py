"""Our own label image."""

from pathlib import Path

import numpy as np
from tifffile import imwrite

SOFTWARE = "ecpn-jax labels"


def write_labels(path: Path, labels: np.ndarray) -> None:
    """32 bits in compressed strips, which ImageJ reads too."""
    imwrite(
        path,
        labels.astype(np.int32, copy=False),
        compression="zlib",
        compressionargs={"level": 1},
        photometric="minisblack",
        software=SOFTWARE,
        metadata=None,
        maxworkers=1,
    )
