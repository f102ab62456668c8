"""The searches for burnt-in marks, scale bars and rulers, and what they add to a command."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from ecpn_jax.io.labels.writing import write_labels
from ecpn_jax.markings.bars import find_bar
from ecpn_jax.markings.imprints import find_imprints
from ecpn_jax.markings.rulers import find_ruler
from scripts.benchmarks.timing import Row, best_of, data_folder, run_command

_WITH_BAR, _WITH_CARD = "sandstone/val/images/field_4a/xpl.jpg", "gravel/val/images/seg_barton_creek.jpg"
_WIDTHS_PX = (2000, 4000, 8000)


def run() -> Iterator[Row]:
    searches = (
        ("look for burnt-in marks", "gravel/val/images/seg_2346.jpg", find_imprints),
        ("find a scale bar", _WITH_BAR, partial(find_bar, length_mm=0.2)),
        ("find a scale card", _WITH_CARD, partial(find_ruler, spacing_mm=10)),
    )
    for case, name, search in searches:
        for width in _WIDTHS_PX:
            frame = np.asarray(_enlarged(name, width))
            yield Row(f"{case}, {frame.size / 3e6:.0f} MP", *best_of(partial(search, frame), 2))
    for name, clue in ((_WITH_BAR, "bar:200um"), (_WITH_CARD, "ruler:1cm")):
        for width in _WIDTHS_PX[:2]:
            with tempfile.TemporaryDirectory() as scratch:
                yield _through_the_command(_enlarged(name, width), clue, Path(scratch))


def _enlarged(name: str, width: int) -> Image.Image:
    with Image.open(data_folder() / name) as image:
        return image.resize((width, width * 3 // 4))


def _through_the_command(image: Image.Image, clue: str, scratch: Path) -> Row:
    image.save(scratch / "a.jpg", quality=95)
    squares = np.arange(1, 301, dtype=np.int32).reshape(15, 20)
    write_labels(scratch / "a.tif", np.kron(squares, np.ones([image.width // 20] * 2, np.int32)))
    measure = partial(run_command, "measure", scratch / "a.tif", "--image", scratch / "a.jpg", "--pixel-size")
    typed, _ = measure("1mm", "-o", scratch / "typed")
    seconds, peak_gb = measure(clue, "-o", scratch / "found")
    case = f"ecpn measure --pixel-size {clue}, {image.width * image.height / 1e6:.0f} MP"
    return Row(case, seconds, peak_gb=peak_gb, note=f"{typed:.2g} s with a typed scale")
