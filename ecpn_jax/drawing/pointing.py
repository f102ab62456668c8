"""The list from which the report tells what grain is pointed at.

It has a line for each grain, the largest first, so that any first part of it is of use too. A line has the
label, size, percent of the weight, state and rings, with spaces between. The state is w for whole, c for cut,
s for under the cut-off, o for outside the quadrat and n for not a grain; those come last. After a colon may
follow the class, encoded as in a URL, and after another the percent probability of one that was predicted.
A ring is in base64, with 12 bits for each x and y.
"""

import base64
from collections import defaultdict
from urllib.parse import quote

import numpy as np

from ecpn_jax.drawing.polygons import Polygons
from ecpn_jax.grains.analysis import Analysis
from ecpn_jax.grains.naming import grain_rows
from ecpn_jax.grains.table import Table

# A page that is opened as a file may load a script, but no data.
_OPENING, _CLOSING = b"document.currentScript.grains = `\n", b"`;\n"
_BITS, _LETTERS_PER_POINT = 12, 4
_TOLERANCE_SHARE = 1 / 130


def encode_grain_list(polygons: Polygons, shape: tuple[int, ...], analysis: Analysis) -> bytes:
    rings = _rings_by_label(polygons.simplified(within_share=_TOLERANCE_SHARE), shape)
    table, unit, size = analysis.table, analysis.summary["unit"], analysis.size
    is_small = table[f"b_axis_{unit}"] < max(analysis.summary[f"cutoff_{unit}"], np.finfo(float).tiny)
    state = np.where(is_small, "s", np.where(table["cut_by_frame"], "c", "w"))
    is_grain = grain_rows(table)
    state = np.where(is_grain, np.char.add(state, _classes(table)), "n")
    percent = 100 * analysis.weight / (analysis.weight.sum() or 1)
    order = np.lexsort((-size, ~is_grain))
    rows = zip(*(column[order].tolist() for column in (table["label"], size, percent, state)), strict=True)
    lines = [f"{row[0]} {row[1]:.3g} {row[2]:.2g} {row[3]}{rings.pop(row[0], '')}\n" for row in rows]
    lines += [f"{label} 0 0 o{outside}\n" for label, outside in rings.items()]
    return _OPENING + "".join(lines).encode() + _CLOSING


def first_grains(start_of_list: bytes) -> tuple[str, bool]:
    """The whole lines in some first bytes of a list, and whether those are all."""
    lines, _, _ = start_of_list.removesuffix(_CLOSING)[len(_OPENING) :].rpartition(b"\n")
    return lines.decode(errors="replace"), start_of_list.endswith(b"\n" + _CLOSING)


def _classes(table: Table) -> np.ndarray:
    if "class" not in table:
        return np.array("")
    chances = ("" if np.isnan(each) else f":{100 * each:.0f}" for each in table["class_probability"].tolist())
    named = zip(table["class"].tolist(), chances, strict=True)
    return np.array([name and f":{quote(name, safe='', errors='replace')}{chance}" for name, chance in named])


def _rings_by_label(polygons: Polygons, shape: tuple[int, ...]) -> dict[int, str]:
    x, y = np.rint(polygons.points / shape[1::-1] * (2**_BITS - 1)).astype(np.uint32).T
    packed = (x << _BITS | y).astype(">u4").view(np.uint8).reshape(-1, 4)[:, 1:]
    letters, rings = base64.b64encode(packed.tobytes()).decode(), defaultdict[int, str](str)
    for label, (start, stop) in zip(polygons.label.tolist(), polygons.spans(), strict=True):
        rings[label] += " " + letters[_LETTERS_PER_POINT * start : _LETTERS_PER_POINT * stop]
    return rings
