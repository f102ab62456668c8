"""The searches for burnt-in marks, scale bars and rulers."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from PIL import Image

from ecpn_jax.markings.bars import find_bar
from ecpn_jax.markings.imprints import find_imprints
from ecpn_jax.markings.rulers import find_ruler
from scripts.benchmarks.timing import Row, best_of, data_folder


def run() -> Iterator[Row]:
    searches = (
        ("look for burnt-in marks", "gravel/val/images/seg_2346.jpg", find_imprints),
        ("find a scale bar", "sandstone/val/images/field_4a/xpl.jpg", partial(find_bar, length_mm=0.2)),
        ("find a scale card", "gravel/val/images/seg_barton_creek.jpg", partial(find_ruler, spacing_mm=10)),
    )
    for case, name, search in searches:
        for width in (2000, 4000):
            with Image.open(data_folder() / name) as image:
                frame = np.asarray(image.resize((width, width * 3 // 4)))
            yield Row(f"{case}, {frame.size / 3e6:.0f} MP", *best_of(partial(search, frame)))
