"""Which of a table's columns hold the sizes, the amounts and the names."""

import itertools
import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from ecpn_jax.comparing.entries import is_amount, is_blank, is_size
from ecpn_jax.comparing.headings import LOG_UNITS, Heading, Role
from ecpn_jax.errors import EcpnError
from ecpn_jax.io.lengths import unit_mm
from ecpn_jax.io.paths import comparable
from ecpn_jax.io.sheets import Sheet

_LEAST_STEP_OF_CLASSES = 1.15
_MOSTLY = 0.8
_RANGE = re.compile(r"\d\s*(-|\u2013|to)\s*[-<\d]")


class Columns(NamedTuple):
    """A table's layout. Either `sizes` or `amounts` may be one for each site; single stones have no amounts.

    Attributes:
      other_limit: beside a size that is a class's lower limit.
      counts: beside cumulative amounts.
    """

    sizes: list[Heading]
    other_limit: Heading | None
    amounts: list[Heading]
    counts: Heading | None
    name: Heading | None
    unit: Heading | None


def find_columns(sheet: Sheet, headings: Sequence[Heading]) -> Columns:
    filled = [each for each in headings if _cells(sheet, each) and not each.is_aside]
    sizes, other_limit = _sizes(sheet, [each for each in filled if each.role == "size"])
    others = [each for each in filled if each not in (*sizes, other_limit) and not _is_counter(sheet, each)]
    name = _name(sheet, [each for each in others if each.role == "name"])
    unit = next((each for each in others if each.role == "unit"), None)
    if len(sizes) > 1:
        if amounts := [each for each in others if each.role in ("count", "percent", "finer")]:
            raise _either(sizes, f"the sizes for '{amounts[0].text}'")
        return Columns(sizes, None, [], None, name, unit)
    amounts, counts = _amounts(sheet, sizes[0], others, name, has_limits=other_limit is not None)
    is_unfilled = any(each.role == "count" and not _cells(sheet, each) for each in headings)
    if not amounts and (other_limit or (is_unfilled and not sizes[0].axis)):
        raise EcpnError(f"the classes from '{sizes[0].text}' need a column headed count, mass_g or percent")
    return Columns(
        sizes, other_limit, amounts, counts[0] if len(counts) == 1 == len(amounts) else None, name, unit
    )


def _sizes(sheet: Sheet, found: list[Heading]) -> tuple[list[Heading], Heading | None]:
    """Of several, those with a unit come first, lengths before phi, and the b-axis before any other."""
    found = [each for each in found if any(map(is_size, _cells(sheet, each)))]
    axes = {each.axis: each for each in found if each.axis and not each.rest}
    if "b" in axes:
        _require_axes_in_order(sheet, axes)
    usable = [each for each in found if each.axis in ("", "b")]
    if not usable:
        raise EcpnError("no column holds sizes; head the b-axis b_axis_mm, or the classes size_mm")

    def rank(each: Heading) -> tuple[bool, ...]:
        is_metric = bool(unit_mm(each.unit)) and not each.unit.startswith("in")
        is_limit = each.side in ("lower", "upper")
        return (
            not each.rest,
            bool(each.unit),
            each.axis == "b",
            each.unit not in LOG_UNITS,
            is_metric,
            is_limit,
        )

    best = [each for each in usable if rank(each) == max(map(rank, usable))]
    if len(best) == 2 and {each.side for each in best} == {"lower", "upper"}:
        lower, upper = sorted(best, key=lambda each: each.side)
        return [lower], upper
    if len(best) > 1 and not best[0].rest:
        raise _either(best, "the size")
    if best[0].unit in LOG_UNITS and best[0].words & {"lower", "upper", "min", "max"}:
        raise EcpnError(f"'{best[0].text}' could be the finer or the coarser limit; give both limits")
    return best, None


def _require_axes_in_order(sheet: Sheet, axes: dict[str, Heading]) -> None:
    """Sites may be named A, B and C too."""
    for longer, shorter in itertools.pairwise(axes[axis] for axis in sorted(axes)):
        pairs = [(_rough(row.cells[longer.column]), _rough(row.cells[shorter.column])) for row in sheet.rows]
        in_order = [first >= second for first, second in pairs if first and second]
        is_comparable = longer.unit == shorter.unit and longer.unit not in LOG_UNITS
        if is_comparable and sum(in_order) < _MOSTLY * len(in_order) and not shorter.names_a_size:
            raise EcpnError(
                f"'{longer.text}' is often under '{shorter.text}', so they may be sites and not axes; "
                "head them as in 'site A (mm)', or the b-axis 'b_axis_mm'"
            )


def _amounts(
    sheet: Sheet, size: Heading, others: list[Heading], name: Heading | None, *, has_limits: bool
) -> tuple[list[Heading], list[Heading]]:
    """Those to use, and any counts. A percent finer leaves no doubt which limit a single size is."""
    cells = _cells(sheet, size)
    has_ranges = has_limits or any(map(_RANGE.search, filter(is_size, cells)))
    are_classes = _are_classes(sheet, size, name, has_ranges)
    if size.axis and not are_classes:  # stones may have been weighed
        others = [each for each in others if each.role != "mass"]
    if any(each.role == "count" and any(map(is_amount, _cells(sheet, each))) for each in others):
        others = [each for each in others if any(map(is_amount, _cells(sheet, each)))]  # without tally marks
    by_class: list[Role] = ["count", "mass", "percent"]
    cumulative: list[Role] = ["finer", "coarser"]
    order = [*by_class, *cumulative] if has_ranges else [*cumulative, *by_class]
    found = {
        role: _plainest([each for each in others if each.role == role]) for role in [*order, "cumulative"]
    }
    role = next((role for role in found if found[role]), None)
    if role == "count" and found["mass"]:
        raise _either([found["count"][0], found["mass"][0]], "the amount")
    if role and len(found[role]) > 1 and not found[role][0].rest:
        raise _either(found[role], "the amount")
    if role:
        return found[role], found["count"]
    if unusable := [each for each in others if each.role == "unusable"]:
        raise EcpnError(f"'{unusable[0].text}' cannot be used; give each class's count, net mass or percent")
    sites = [each for each in others if each.role != "unit" and each is not name and not each.unit]
    sites = [each for each in sites if any(map(is_amount, _cells(sheet, each)))]
    if sites and are_classes and (has_ranges or not size.axis or len(sites) > 1):
        return [each._replace(rest=each.text) for each in sites], []
    if len(set(cells)) == len(cells) and (has_ranges or size.words & {"class", "sieve"}):
        raise EcpnError(f"the classes in '{size.text}' need a column headed count, mass_g or percent")
    return [], []


def _plainest(headings: list[Heading]) -> list[Heading]:
    return [each for each in headings if not each.rest] or headings


def _are_classes(sheet: Sheet, size: Heading, name: Heading | None, has_ranges: bool) -> bool:
    """Each is there once for a site, and they are spaced as sieves are."""
    rows = [row for row in sheet.rows if is_size(row.cells[size.column])]
    if name and all(row.cells[name.column] for row in rows):
        rows = [row for row in rows if row.cells[name.column] == rows[0].cells[name.column]]
    cells = [row.cells[size.column] for row in rows]
    if has_ranges or len(set(cells)) < len(cells):
        return len(set(cells)) == len(cells)
    listed = list(filter(None, map(_rough, cells)))
    sizes = sorted(listed)
    if size.axis and listed not in (sizes, sizes[::-1]):
        return False
    if size.unit in LOG_UNITS:
        sizes = [2 ** min(each, 99) for each in sizes]
    steps = [larger / smaller for smaller, larger in itertools.pairwise(sizes) if smaller > 0]
    return len(steps) > 1 and statistics.median(steps) >= _LEAST_STEP_OF_CLASSES


def _name(sheet: Sheet, found: list[Heading]) -> Heading | None:
    """The finest, if it settles the others. One that differs in every row only numbers the stones."""
    names = {each: [comparable(cell) for cell in _cells(sheet, each)] for each in found}
    found = [each for each in found if len(set(names[each])) < max(len(sheet.rows), 2)]
    finest = max(found, key=lambda each: len(set(names[each])), default=None)
    for other in found:
        if finest and len(names[other]) == len(names[finest]):
            pairs = set(zip(names[finest], names[other], strict=True))
            if len(pairs) > len(set(names[finest])):
                raise _either([finest, other], "the name of the sample or group")
    return finest


def _is_counter(sheet: Sheet, heading: Heading) -> bool:
    """A running number, which may start again for each site, or have been sorted by size."""
    cells = _cells(sheet, heading)
    least = 3 if heading.words & {"no", "nr", "#"} else 5
    if len(cells) < least or not all(cell.isdecimal() and len(cell) < 10 for cell in cells):
        return False
    numbers = list(map(int, cells))
    follows = [after == before + 1 or after == 1 < before for before, after in itertools.pairwise(numbers)]
    is_shuffled = len(numbers) > 20 and sorted(numbers) == list(range(1, len(numbers) + 1))
    return is_shuffled or sum(follows) > _MOSTLY * len(follows)


def _cells(sheet: Sheet, heading: Heading) -> list[str]:
    return [cell for cell in sheet.filled(heading.column) if not is_blank(cell)]


def _rough(cell: str) -> float | None:
    """A plain number, for judging a column as a whole."""
    return float(cell.replace(",", ".")) if re.fullmatch(r"-?\d{1,9}([.,]\d+)?", cell) else None


def _either(headings: Sequence[Heading], what: str) -> EcpnError:
    first, second = headings[:2]
    return EcpnError(f"both '{first.text}' and '{second.text}' could be {what}; take one out, or rename it")
