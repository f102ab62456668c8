"""What a label image holds, told from its values, and the grains that follow from that."""

from collections import Counter
from collections.abc import Iterable
from typing import cast

import numpy as np

from ecpn_jax.errors import EcpnError
from ecpn_jax.io.labels import shapes, tallies, tones
from ecpn_jax.io.labels.grains import grown_into, has_a_surround, inside_rings, told_apart
from ecpn_jax.io.labels.reading import LabelImage
from ecpn_jax.io.labels.shapes import regions
from ecpn_jax.io.labels.tallies import WHITES, Borders, sample_rows
from ecpn_jax.truth import UNLABELLED, LabelKind, StatedKind, Truth

_ON_WHITE = "-on-white"
_MOST_PIECES_OF_A_GRAIN = 4


def decide_kind(image: LabelImage, stated: StatedKind = "auto") -> LabelKind:
    """The one place where this is decided, for every command. What could be read two ways is refused."""
    values = image.values
    if image.blurred and stated != "edges":
        return "strengths"
    if stated != "auto" and stated != "grains":
        return stated
    if image.is_ours:
        return "instances"
    rows = sample_rows(values)
    borders = Borders(rows)
    if (line := tones.outline_in(values, borders)) is not None:
        if tones.is_outlined_on_white(values, borders, line):
            return "outlined-on-white"
        if line != 0:
            return "outlined"
    kind = _kind_on_black(values, rows, may_be_lines=stated == "auto")
    if kind == "instances":
        _refuse_clipped_numbers(image, borders)
    if stated == "grains" and kind in ("classes", "soft") and shapes.is_line_drawing(values):
        return kind
    if kind in ("instances", "classes", "soft") and _is_on_white(image, kind, borders):
        return cast(LabelKind, kind + _ON_WHITE)
    if kind in ("instances", "classes") and tallies.has_run_out_of_numbers(rows, borders):
        return "wrapped"
    return kind


def grains_in(values: np.ndarray, kind: LabelKind) -> Truth:
    """Negative values are unlabelled. `values` may be changed."""
    if kind == "instances":
        return Truth(np.maximum(values, UNLABELLED, out=values), kind=kind)
    unlabelled, lines = values < 0, None
    if kind in ("edges", "rings"):
        lines = shapes.lines_in(values)
        labels = regions(~(unlabelled | lines)) if kind == "edges" else inside_rings(lines)
    elif kind in ("soft", "soft-on-white"):
        labels = regions(((values > values.max() / 2) == (kind == "soft")) & ~unlabelled)
    else:
        labels = _from_flat_tones(np.maximum(values, 0, out=values), unlabelled, kind)
    labels[unlabelled] = UNLABELLED
    return Truth(labels, lines, kind)


def describe_kinds(kinds: Iterable[LabelKind]) -> str:
    """Such as "3 as instances, 1 as edges"."""
    return ", ".join(f"{count} as {kind}" for kind, count in Counter(kinds).most_common())


def _kind_on_black(values: np.ndarray, rows: np.ndarray, *, may_be_lines: bool) -> LabelKind:
    if tallies.is_plainly_instances(rows):  # which saves importing SciPy
        return "instances"
    if may_be_lines and shapes.is_line_drawing(values):
        return "rings" if has_a_surround(shapes.lines_in(values)) else "edges"
    if tallies.is_photo(rows) or (may_be_lines and shapes.is_thin(values > 0, 3)):
        return "strengths"
    if shapes.is_soft(values):
        return "soft"
    if tallies.has_ramps(rows) and shapes.is_speckled(values):
        return "strengths"
    is_instances = tallies.has_local_values(rows) or not shapes.repeats_values(values)
    return "instances" if is_instances else "classes"


def _is_on_white(image: LabelImage, kind: LabelKind, borders: Borders) -> bool:
    values, of_instances = image.values, kind == "instances"
    value = int(values.max()) if kind == "soft" else tones.likeliest_background(values, borders, None)
    if value is None or not (
        kind == "soft" or tones.may_be_background(value, borders, of_instances=of_instances)
    ):
        return False
    region = values > value / 2 if kind == "soft" else values == value
    if of_instances and tones.count_pieces(region) > 1 + len(borders.lengths) / 8:
        return True
    verdict = tones.is_background(region)
    if verdict is None and (value in WHITES or not of_instances):
        raise EcpnError(
            f"{image.path}: its pixels of value {value} could be grains or the background; "
            f"say which with --kind {kind} or --kind {kind}{_ON_WHITE}"
        )
    return bool(verdict)


def _refuse_clipped_numbers(image: LabelImage, borders: Borders) -> None:
    """Grains that touch and share the last number cannot be told apart."""
    last = tallies.overused_last_number(borders)
    if last and tones.count_pieces(image.values == last) > _MOST_PIECES_OF_A_GRAIN:
        raise EcpnError(
            f"{image.path}: its numbers ran out, and many grains share {last}; save it with more bits, "
            f"or pass --kind classes if they lie apart, "
            f"or --kind instances{_ON_WHITE} if {last} is the background"
        )


def _from_flat_tones(values: np.ndarray, unlabelled: np.ndarray, kind: LabelKind) -> np.ndarray:
    if kind == "wrapped":
        return told_apart(values)
    if kind == "classes":
        return regions(values)
    borders, on_white = Borders(sample_rows(values)), kind.endswith(_ON_WHITE)
    line = None
    if kind.startswith("outlined"):
        line = tones.outline_in(values, borders)
        if line is None or (line == 0 and not on_white):
            line = tones.likeliest_outline(values, borders)
    background = tones.likeliest_background(values, borders, line) if on_white else 0
    grains = np.where(values == 0, values.max() + 1, values)
    grains[(values == background) | (values == line) | unlabelled] = 0
    if kind == "instances-on-white":
        return grains
    return regions(grains) if line is None else grown_into(regions(grains), values == line)
