"""Which of a ruler's levels of marks is the one that the user named."""

import itertools
import math
from collections.abc import Iterable

from ecpn_jax.errors import EcpnError
from ecpn_jax.markings.graduations import Face, Level

INCH_MM = 25.4
OTHER_WAY = "or give the scale as a length over its pixels, such as 100mm/850px"

_UNCLEAR_HALVES = "it is unclear whether every other mark of the ruler is a half"
_FAINT_ALTERNATION, _PLAIN_ALTERNATION = 0.15, 0.4
_NESTED = (1, 2, 4, 5, 8, 10, 16, 20, 32, 50, 100)
# A ruler is at least 10 mm wide, and at most some 7 cm.
_WIDEST_IN_CM, _NARROWEST_IN_MM = 7.5, 9.5
_FINEST_TICKS_PX = 5.5  # finer ones may be blurred blocks, of half the spacing
_TOO_SMALL = "the ruler's marks are too small or blurred to tell ticks from blocks"


def period_in_mm(face: Face, own: Level, levels: list[Level], width: float, spacing_mm: float) -> float:
    """The true length of the period of the traced row, whose level is `own`. `width` is in such periods."""
    # A single line with a finer period may be the steps of a slanted edge.
    firm = [level for level in levels if level.is_firm and (level.lines > 1 or level.period > 0.3)]
    family = _family(own, firm)
    strangers = [level for level in levels if level.clarity > 0.7 and not _nests(level, own)]
    in_inches = any(_is_near(spacing_mm * parts, INCH_MM) for parts in (1, 2, 4, 8, 16))
    for stranger in strangers:
        others = _family(stranger, [level for level in strangers if level.is_firm])
        is_own_metric = _is_metric_beside(family, others)
        is_sure = stranger.is_firm and stranger.lines >= 3 and (stranger.kind == "blocks" or len(others) > 1)
        if is_own_metric or (is_sure and _is_metric_beside(others, family)):
            family = family if is_own_metric else others
            spacing_mm, in_inches = 10 if in_inches else spacing_mm, False
            break
    else:
        if any(_is_rival(stranger, own, family, face.period_px) for stranger in strangers):
            raise _unsure("the ruler has two sets of marks, and it is unclear which is meant")
        if own.kind == "blocks" and any(_may_be_finer_blocks(level, own) for level in strangers):
            raise _unsure("the ruler has a finer set of marks, which are too small or blurred to measure")
    finest = min(family, key=lambda level: level.spacing)
    multiples = {_multiple(level.spacing / finest.spacing) for level in family}
    if finest.kind == "unclear" and not multiples & {5, 10}:
        raise _unsure(_TOO_SMALL)
    is_plainly_doubled = any(
        level.clarity > 0.85 and _is_near(level.spacing, 2 * finest.spacing) for level in family
    )
    if (
        is_plainly_doubled
        and max(multiples) == 2
        and face.alternation(finest.spacing)[0] < _FAINT_ALTERNATION
    ):
        raise _unsure(_UNCLEAR_HALVES)
    is_halved = not multiples & {5, 10, 20} and len(multiples & {2, 4, 8, 16}) > 1
    if is_halved and not in_inches:
        raise _unsure("the ruler's marks are halved and halved again, as inches are")
    if in_inches:
        return _period_from_inches(face, finest, multiples, spacing_mm)
    return _metric_spacing_mm(face, finest, multiples, width / finest.spacing, spacing_mm) / finest.spacing


def _metric_spacing_mm(
    face: Face, finest: Level, multiples: set[int], width: float, named_mm: float
) -> float:
    """Of the finest marks. `width` is in those."""
    are_halves = (
        finest.kind != "blocks" and 5 not in multiples and _are_halves(face, finest.spacing, 2 in multiples)
    )
    if finest.kind == "blocks" and 2 in multiples:
        raise _unsure("the ruler has blocks of two sizes, and either could be meant")
    parts = 2 if are_halves else 1
    width /= parts
    may_be_blocks = finest.kind == "unclear" or finest.period * face.period_px * parts < _FINEST_TICKS_PX
    if may_be_blocks and width < _WIDEST_IN_CM:
        raise _unsure(_TOO_SMALL)
    if not multiples & {5, 10, 20}:
        if are_halves and _is_near(10 ** (math.log10(named_mm) % 1), 5):
            return named_mm
        is_too_narrow = are_halves and _is_near(named_mm, 1) and width < _WIDEST_IN_CM
        is_too_wide = finest.kind == "ticks" and named_mm >= 10 and width > 15
        if is_too_narrow or is_too_wide:
            raise _unsure(f"the marks that can be seen do not seem to be {named_mm:g} mm apart")
        return named_mm / parts
    if width < _WIDEST_IN_CM * (2 if finest.kind == "blocks" else 1):
        finest_mm = 10 / parts
    elif width > _NARROWEST_IN_MM and (
        multiples & {10, 20} or face.alternation(5 * finest.spacing)[0] > _PLAIN_ALTERNATION
    ):
        finest_mm, multiples = 1 / parts, multiples | {10 * parts}
    else:
        raise _unsure("the ruler has marks of several sizes, and it is unclear which are meant")
    if not any(_is_near(finest_mm * multiple, named_mm) for multiple in multiples | {parts}):
        raise _unsure(f"the finest marks that can be seen seem to be {finest_mm:g} mm apart")
    return finest_mm


def _period_from_inches(face: Face, finest: Level, multiples: set[int], named_mm: float) -> float:
    if multiples & {5, 10, 20}:
        raise _unsure("the ruler's marks go in fives and tens, as metric ones do")
    longest = finest.spacing * max(multiples)
    if finest.kind != "blocks" and _are_halves(face, longest, False):
        longest *= 2
    return (named_mm if longest == finest.spacing else INCH_MM) / longest


def _are_halves(face: Face, spacing: float, has_double_level: bool) -> bool:
    alternation, noise = face.alternation(spacing)
    is_faintly_seen = has_double_level and alternation > max(_FAINT_ALTERNATION, 3 * noise)
    if alternation > _PLAIN_ALTERNATION or is_faintly_seen:
        return True
    is_hinted = has_double_level and (noise > 0.1 or alternation > _FAINT_ALTERNATION)
    if is_hinted or alternation > 1.5 * _FAINT_ALTERNATION:
        raise _unsure(_UNCLEAR_HALVES)
    return False


def _is_metric_beside(metric: list[Level], inches: list[Level]) -> bool:
    """Whether the two are the metric and the inch side of one ruler, that way round."""
    if _has_fives(inches):
        return False
    if _has_fives(metric):
        ratios: tuple[float, ...] = (5.08, 2.54, 1.27, 3.175, 1.5875)
    else:
        ratios = (2.54,) if "blocks" in (metric[0].kind, inches[0].kind) else (5.08, 2.54, 1.27)
    pairs = itertools.product(inches, metric, ratios)
    return any(_is_near(inch.spacing / level.spacing, ratio) for inch, level, ratio in pairs)


def _is_rival(stranger: Level, own: Level, family: list[Level], period_px: float) -> bool:
    """Blur and pixels give false levels at whole multiples of the true ones. Others are a second scale."""
    ratios = [stranger.period / level.period for level in family]
    is_multiple = any(_is_near(ratio, max(round(ratio), 1)) for ratio in ratios)
    # Millimetres that are barely resolved seem to repeat every three or four.
    is_multiple |= own.kind != "blocks" and any(0.28 < ratio < 0.32 for ratio in ratios) and len(family) > 1
    # And halves seem a whole number of pixels apart.
    is_multiple |= own.kind == "ticks" and abs(stranger.period - own.period / 2) * period_px < 0.55
    is_clear = stranger.is_firm and stranger.lines >= 3 and 0.35 < stranger.spacing / own.spacing < 3
    is_clear &= own.kind != "blocks" or stranger.kind == "blocks"
    return is_clear and not is_multiple and not _has_fives(family)


def _may_be_finer_blocks(level: Level, blocks: Level) -> bool:
    """Centimetres beside blocks of an inch or of 5 cm may be blurred until they seem ticks."""
    ratio = blocks.period / level.period
    if any(abs(ratio / usual - 1) < 0.04 for usual in (2.54, 5)):
        return level.is_firm or level.lines > 1
    return level.is_firm and level.kind == "unclear" and level.lines > 2 and 1.5 < ratio < 12


def _family(head: Level, levels: Iterable[Level]) -> list[Level]:
    """Those whose marks fall on one another's, with spacings made exact."""
    family = [head]
    for level in levels:
        # Beside blocks, only millimetre ticks say more than the blocks do.
        if (
            head.kind == "blocks"
            and level.kind != "blocks"
            and _multiple(head.spacing / level.spacing) not in (5, 10)
        ):
            continue
        if all(_nests(level, kin) and not _is_near(level.period, kin.period) for kin in family):
            ratio = level.period / head.period
            exact = _multiple(ratio) if ratio > 1 else 1 / _multiple(1 / ratio)
            family.append(level._replace(period=head.period * exact))
    return family


def _has_fives(family: list[Level]) -> bool:
    finest = min(level.spacing for level in family)
    return any(_multiple(level.spacing / finest) in (5, 10) for level in family)


def _nests(one: Level, other: Level) -> bool:
    pairs = (one.spacing, other.spacing), (one.period, other.period)
    return all(_multiple(max(pair) / min(pair)) for pair in pairs)


def _multiple(ratio: float) -> int:
    """Or 0, if it is none that rulers have."""
    if 5.04 < ratio < 5.2 or 10.08 < ratio < 10.4:  # an inch or two, in half centimetres
        return 0
    return next((whole for whole in _NESTED if _is_near(ratio, whole)), 0)


def _is_near(one: float, other: float) -> bool:
    return abs(one / other - 1) < 0.02


def _unsure(reason: str) -> EcpnError:
    return EcpnError(f"{reason}; check the spacing given after ruler:, {OTHER_WAY}")
