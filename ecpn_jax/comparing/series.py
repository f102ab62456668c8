"""One site's rows as a reference: what the numbers are, and the words that say how they were read."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from ecpn_jax.comparing import curves
from ecpn_jax.comparing.curves import Points, Tally
from ecpn_jax.comparing.entries import Size
from ecpn_jax.comparing.headings import Heading, Role, Side
from ecpn_jax.comparing.references import Kind, Reference
from ecpn_jax.errors import EcpnError

CUMULATIVE: tuple[Role, ...] = ("finer", "coarser", "cumulative")

_SLACK = 0.03  # of a total, for rounding and for what sieving loses
_AMOUNTS = {"count": "counts", "mass": "masses", "percent": "percents"}
_SIDES = {
    "lower": "retained on each size (its class's lower limit)",
    "upper": "passing each size (its class's upper limit)",
    "middle": "about each size (its class's middle)",
}


class Series(NamedTuple):
    """The rows of one site, under the headings of their `size` and `amount`; single stones have no amount.

    Attributes:
      total: the row that states it.
      stones: the sum of a column of counts beside the amounts.
      joined: words on each column that may set its rows apart, such as a layer or a date.
    """

    name: str | None
    size: Heading
    amount: Heading | None
    title: Heading
    tallies: list[Tally]
    total: Tally | None = None
    stones: int | None = None
    joined: tuple[str, ...] = ()


def as_reference(series: Series) -> Reference:
    tallies, amount = series.tallies, series.amount
    if not any(each.amount for each in tallies):
        raise EcpnError(f"{tallies[0].place}: all the amounts from here on are zero")
    if amount is None and (classes := curves.tallied(tallies)) is None:
        words = f"one stone in each row of '{series.size.text}'"
        return _reference(series, "count", curves.of_stones(tallies), words, len(tallies), in_classes=False)
    if amount is None:
        return _in_classes(series._replace(tallies=classes or []), "count")
    role = _role(series, amount)
    if role not in CUMULATIVE:
        return _in_classes(series, role)
    if max(each.amount for each in tallies) <= 1:
        tallies = [each._replace(amount=100 * each.amount) for each in tallies]
    is_finer = role == "finer" or (role == "cumulative" and _rises(tallies))
    if role == "cumulative" and any(each.size.is_single for each in tallies):
        _require_own_limit(series, tallies, is_finer)
    words = f"percent {'finer' if is_finer else 'coarser'} than each size"
    return _reference(series, _kind(series), curves.of_cumulative(tallies, is_finer=is_finer), words)


def _in_classes(series: Series, role: Role) -> Reference:
    tallies = series.tallies
    kind: Kind = "count" if role == "count" else "sieve" if role == "mass" else _kind(series)
    side = _side(series, kind)
    if kind == "count" and not series.size.speaks_of_sieves:
        tallies = curves.with_unused_holes(tallies)
    words = f"{_AMOUNTS[role]} {_SIDES.get(side, 'in classes')}"
    found = math.fsum(each.amount for each in tallies)
    whole = (1 if found <= 1 + _SLACK else 100) if role == "percent" else series.total and series.total.amount
    lacks_pan = side == "lower" and kind == "sieve" and all(each.size.low for each in tallies)
    if whole and abs(found - whole) > _SLACK * whole:
        if found > whole or not lacks_pan:
            place = (series.total or tallies[-1]).place
            raise EcpnError(f"{place}: the classes add up to {found:g}, not {whole:g}; check them")
        tallies = [*tallies, Tally(Size(0, 0), whole - found, "")]
        words += f", and the missing {100 - 100 * found / whole:.0f}% in the pan"
    elif lacks_pan:
        words += ", with no pan"
    stones = round(found) if role == "count" else None
    return _reference(series, kind, curves.of_classes(tallies, side), words, stones)


def _reference(
    series: Series, kind: Kind, points: Points, words: str, stones: int | None = None, in_classes: bool = True
) -> Reference:
    if len(points) < 2:
        raise EcpnError(f"{series.tallies[0].place}: a curve needs at least two sizes")
    sizes, percents = zip(*points, strict=True)
    return Reference(
        name=series.name,
        kind=kind,
        sizes_mm=sizes,
        percents_finer=percents,
        in_classes=in_classes,
        stones=stones or series.stones,
        read_as=", ".join([words, *series.joined]),
    )


def _role(series: Series, amount: Heading) -> Role:
    """By the heading; where that is only a name, by the title; and last by the numbers."""
    amounts = [each.amount for each in sorted(series.tallies) if each.size.high]
    is_monotonic = len(amounts) > 2 and amounts in (sorted(amounts), sorted(amounts, reverse=True))
    total, largest = math.fsum(each.amount for each in series.tallies), max(amounts, default=0)
    are_whole = all(each.is_integer() for each in map(float, amounts))
    role = amount.role
    if role not in (*_AMOUNTS, *CUMULATIVE):
        if is_monotonic and largest in (1, 100):
            return "cumulative"
        role = series.title.role if series.title.role in (*_AMOUNTS, *CUMULATIVE) else "other"
    if role == "percent":
        adds_up = any(abs(total - whole) <= _SLACK * whole for whole in (1, 100))
        return "cumulative" if is_monotonic and not adds_up and (total > 100 or largest == 1) else role
    if is_monotonic and (role == "other" or (role == "count" and amount.side == "upper")):
        raise EcpnError(
            f"{series.tallies[0].place}: '{amount.text}' could be cumulative or by class; "
            "head it 'count', 'mass_g' or 'percent finer'"
        )
    if role == "other":
        has_pan = any(not each.size.high for each in series.tallies)
        return "count" if are_whole and not (has_pan or series.size.speaks_of_sieves) else "mass"
    if role == "count" and not are_whole:
        return "percent"
    return role


def _kind(series: Series) -> Kind:
    headings = [series.size, series.amount or series.size, series.title]
    return "count" if series.stones or any(each.speaks_of_counts for each in headings) else "sieve"


def _side(series: Series, kind: Kind) -> Side:
    """A sieve is named for what it retains, and a gravelometer's class for the least hole that it passes."""
    size, tallies = series.size, series.tallies
    if not any(each.size.is_single for each in tallies):
        return ""
    stated = {each.side for each in (size, series.amount) if each and each.side}
    if len(stated) > 1 and size.side != "middle":
        raise EcpnError(f"{tallies[0].place}: the headings disagree on which limit '{size.text}' is")
    if size.side == "middle" and not all(each.size.is_single for each in tallies):
        raise EcpnError(f"{tallies[0].place}: classes' middles cannot go with open classes; give ranges")
    if stated:
        return size.side or stated.pop()
    return curves.side_shown(tallies, "lower" if kind == "sieve" or size.speaks_of_sieves else "upper")


def _rises(tallies: Sequence[Tally]) -> bool:
    amounts = [each.amount for each in sorted(tallies) if each.size.high]
    return sum(after - before for before, after in itertools.pairwise(amounts)) > 0


def _require_own_limit(series: Series, tallies: Sequence[Tally], is_finer: bool) -> None:
    """A running sum that takes in what a sieve retains is not the percent finer than that sieve."""
    has_filled_pan = any(not each.size.high and each.amount for each in tallies)
    if series.size.side in ("middle", "lower" if is_finer else "upper") or (is_finer and has_filled_pan):
        raise EcpnError(
            f"{tallies[0].place}: a running sum may or may not take in each row's own class; "
            "head it 'percent finer' or 'percent coarser', or give the amount in each class"
        )
