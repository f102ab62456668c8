"""Which value in a label image is the outline, and which the background."""

import numpy as np

from ecpn_jax.io.labels.convexity import convex_share, solid_share
from ecpn_jax.io.labels.grains import has_a_surround
from ecpn_jax.io.labels.shapes import is_thin, parts_regions, regions
from ecpn_jax.io.labels.tallies import WHITES, Borders

_LEAST_OUTLINE_SHARE, _LEAST_BLACK_OUTLINE_SHARE = 0.93, 0.995  # black is more often a background
_WIDEST_OUTLINE_PX, _WIDEST_DIVIDER_PX = 11, 7
_MANY_NEIGHBOURS, _LONG_BORDER_SHARE = 30, 0.2
_MOST_OF_THE_FRAME, _FEW_CLASSES = 0.75, 10
_HOLLOW, _VERY_HOLLOW, _CLEARLY_LESS_CONVEX = 0.42, 0.25, 0.1  # convex shares
_HARDLY_ANY_SOLID, _FEW_SOLID, _MOSTLY_SOLID = 0.25, 0.3, 0.55
_MOST_PORE_SHARE, _MANY_PORES = 0.3, 12


def outline_in(values: np.ndarray, borders: Borders) -> int | None:
    """The value of thin lines round all grains, or between those that touch, if there is one."""
    tones, line = borders.lengths.keys(), borders.longest()
    if len(tones) > 3 and not _has_another_background(borders, line):
        return None  # thin gaps between many values are themselves the background
    least_share = _LEAST_BLACK_OUTLINE_SHARE if line == 0 else _LEAST_OUTLINE_SHARE
    parts_all_others = len(tones) > 2 and line is not None and borders.share(line) > least_share
    if parts_all_others and is_thin(values == line, _WIDEST_OUTLINE_PX, 0.1):
        return line
    if len(tones - {0}) == 2 and _divides_grains(values, line := likeliest_outline(values, borders)):
        return line
    return None


def likeliest_outline(values: np.ndarray, borders: Borders) -> int | None:
    """Of two values besides 0, the rarer; of more, the one with the longest border."""
    tones = sorted(borders.lengths.keys() - {0})
    if len(tones) == 2:
        return min(tones, key=lambda tone: np.count_nonzero(values == tone))
    return borders.longest(besides=(0,)) if len(tones) > 2 else None


def likeliest_background(values: np.ndarray, borders: Borders, line: int | None) -> int | None:
    """If it is neither 0 nor the `line`."""
    tones = sorted(borders.lengths.keys() - {line, 0})
    if len(tones) == 2 and (line == 0 or 0 not in borders.lengths):
        return min(tones, key=lambda tone: _convexity(values == tone))
    return borders.longest(besides=(line, 0))


def may_be_background(value: int, borders: Borders, *, of_instances: bool) -> bool:
    """Among several values it must touch most. A class such as pores does so too, and must then be white."""
    others = len(borders.lengths) - 1
    if others == 1:
        return True
    if borders.lengths[0] >= borders.lengths[value]:
        return False
    is_likely = value in WHITES or (of_instances and borders.lengths[value] > 5 * borders.lengths[0])
    enough = min(others / 2, _MANY_NEIGHBOURS) if borders.share(value) > _LONG_BORDER_SHARE else others / 2
    return is_likely and len(borders.neighbours(value)) > enough


def is_background(region: np.ndarray) -> bool | None:
    """Whether a region lies between grains, and is not the grains. None if the shapes do not tell."""
    own, of_rest = convex_share(region), convex_share(~region)
    if own is None or of_rest is None:
        return False
    share, cover = (own + 1 - of_rest) / 2, np.count_nonzero(region) / region.size
    if share >= 0.5:
        return None if _may_be_pores(region, cover) else False
    if cover > _MOST_OF_THE_FRAME:
        return _surrounds_grains(~region, share)
    if share < _HOLLOW:
        return True
    return None if cover > 1 - _MOST_OF_THE_FRAME or _may_be_pores(region, cover) else False


def is_outlined_on_white(values: np.ndarray, borders: Borders, line: int) -> bool:
    """Whether the background is a value other than 0. What the outlines enclose is more convex than it."""
    if len(borders.lengths) < 3 or (len(borders.lengths) > 3 and line != 0):
        return False
    if (value := likeliest_background(values, borders, line)) is None:
        return False
    region = values == value
    rest = ~region & (values != line) & (values >= 0)
    if not rest.any():
        return False
    hollower_by = _convexity(rest) - _convexity(region)
    is_mere_pores = line != 0 and borders.lengths[value] < borders.lengths[0] / 3
    return hollower_by > (-_CLEARLY_LESS_CONVEX if is_mere_pores else _CLEARLY_LESS_CONVEX)


def count_pieces(region: np.ndarray) -> int:
    return int(regions(region, connectivity=2).max())


def _may_be_pores(region: np.ndarray, cover: float) -> bool:
    """Between grains that touch all round, pores bulge at their tips. But few of them are solid."""
    if cover > _MOST_PORE_SHARE:
        return False
    solid = solid_share(region, fewest_pieces=_MANY_PORES)
    return solid is not None and solid < _HARDLY_ANY_SOLID


def _surrounds_grains(rest: np.ndarray, convexity: float) -> bool | None:
    """Is the `rest` sparse grains, or pores in a tight mass? Pores bulge at their tips, but are not solid."""
    solid = solid_share(rest)
    if solid is not None and not _FEW_SOLID < solid < _MOSTLY_SOLID:
        return solid >= _MOSTLY_SOLID
    return True if convexity < _VERY_HOLLOW else None


def _has_another_background(borders: Borders, line: int | None) -> bool:
    runner_up = borders.longest(besides=(line,))
    if line == 0:
        return runner_up in WHITES and borders.stands_out(runner_up)
    return borders.stands_out(0) or (0 in borders.lengths and len(borders.lengths) < _FEW_CLASSES)


def _convexity(region: np.ndarray) -> float:
    share = convex_share(region)
    return 0.5 if share is None else share


def _divides_grains(values: np.ndarray, line: int | None) -> bool:
    lines = values == line
    if not is_thin(lines, _WIDEST_DIVIDER_PX, 0.1):
        return False
    is_rings = values.all() and has_a_surround(lines)
    return not is_rings and parts_regions(lines, regions((values > 0) & ~lines))
