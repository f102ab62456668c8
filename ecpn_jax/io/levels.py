"""Which stored values are black and white, in an image of more than 8 bits.

Files seldom say: a 12-bit camera writes 16 bits, and floats have no range at all.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

Range = tuple[float, float]

_DEPTHS = (8, 10, 12, 14, 16, 32)
_INTEGER_RANGES = [each for n in _DEPTHS for each in ((0, 2**n - 1), (-(2 ** (n - 1)), 2 ** (n - 1) - 1))]
_FLOAT_RANGES = [(0, 1), (-1, 1), *_INTEGER_RANGES]

_SAMPLED_PIXELS = 1 << 17
_MOST_VALUES_IN_A_DRAWING = 16
_FEWEST_SAMPLES_OF_AN_OUTLIER = 6
_RAREST_SHARE = 0.0005
# As shares of a range:
_OVERSHOOT = 0.03  # left by resampling, or by subtracting a dark frame
_LEAST_USED = 1 / 3  # less is an offset, or another depth
_GAP_TO_AN_OUTLIER = 0.1


class Levels(NamedTuple):
    """How an image's values are shown.

    Attributes:
      shown: the values that become 0 and 255.
      used: the darkest and brightest values of the picture itself.
      outliers: lone values outside `shown`: a fill for no data, or where the detector clipped.
      are_floats: floats and integers are on unrelated scales.
    """

    shown: Range
    used: Range
    outliers: tuple[float, ...] = ()
    are_floats: bool = False


def judge_levels(colours: np.ndarray, valid: np.ndarray | None) -> Levels:
    """Of (H, W, C) values: the standard range that suits them, or else their own."""
    are_floats = colours.dtype.kind == "f"
    values, counts = np.unique(_sample(colours, valid), return_counts=True)
    values = values.astype(float)
    if len(values) > _MOST_VALUES_IN_A_DRAWING:
        used, outliers = _range_and_outliers(values, counts)
    else:
        used, outliers = _extremes(colours, valid), []
    shown = _offset_range(np.setdiff1d(values, outliers), used) or _range_to_show(values, used, are_floats)
    return Levels(shown, used, tuple(v for v in outliers if not shown[0] <= v <= shown[1]), are_floats)


def common_range(frames: Sequence[Levels]) -> Range:
    """One range in which to show all the frames of a sample."""
    used = min(frame.used[0] for frame in frames), max(frame.used[1] for frame in frames)
    widest = max((frame.shown for frame in frames), key=_width)
    return widest if _holds(widest, used) else used


def _sample(colours: np.ndarray, valid: np.ndarray | None) -> np.ndarray:
    """Medians of three pixels on a diagonal, which no hot pixel or dead row or column can sway."""
    height, width = colours.shape[:2]
    step = math.ceil(math.sqrt(height * width / _SAMPLED_PIXELS))
    reach = 2 if min(height, width) > 2 else 0
    grids = [np.s_[k : height - reach + k : step, k : width - reach + k : step] for k in range(reach + 1)]
    medians = np.sort([colours[grid] for grid in grids], axis=0)[reach // 2]
    if valid is not None:
        medians = medians[np.all([valid[grid] for grid in grids], axis=0)]
    return medians[np.isfinite(medians)]


def _extremes(colours: np.ndarray, valid: np.ndarray | None) -> Range:
    counted = np.isfinite(colours) & (True if valid is None else valid[..., None])
    return float(colours.min(where=counted, initial=0)), float(colours.max(where=counted, initial=0))


def _range_and_outliers(values: np.ndarray, counts: np.ndarray) -> tuple[Range, list[float]]:
    """An outlier is one value, common or outermost, that lies well apart from all the rest."""
    suspect = np.zeros(len(values), bool)
    suspect[[0, 1, -2, -1, *np.argsort(counts)[-4:]]] = True
    bulk = _without_tails(values[~suspect], counts[~suspect], 0.05)
    # Resampling leaves a fringe of all values between an outlier and the picture.
    rest = ~suspect & (np.abs(values - bulk[0]) <= 255 * _width(bulk))
    low, high = _without_tails(values[rest], counts[rest], _RAREST_SHARE)
    gap = _GAP_TO_AN_OUTLIER * (high - low)
    apart = suspect & ((values < low - gap) | (values > high + gap))
    kept = (rest | suspect) & ~apart
    outliers = values[apart & (counts >= _FEWEST_SAMPLES_OF_AN_OUTLIER)]
    return _without_tails(values[kept], counts[kept], _RAREST_SHARE), outliers.tolist()


def _without_tails(values: np.ndarray, counts: np.ndarray, share: float) -> Range:
    low, high = np.quantile(values, [share, 1 - share], weights=counts, method="inverted_cdf")
    return float(low), float(high)


def _offset_range(values: np.ndarray, used: Range) -> Range | None:
    """Whole numbers that span just 8 bits, or 12, show their offset: they run from black to white."""
    if not len(values) or (values != np.rint(values)).any():
        return None
    ends = float(values[0]), float(values[-1])
    spans_a_depth = _width(ends) + 1 in [2**bits for bits in _DEPTHS]
    return ends if spans_a_depth and _width(used) > _LEAST_USED * _width(ends) else None


def _range_to_show(values: np.ndarray, used: Range, are_floats: bool) -> Range:
    values = values[(used[0] <= values) & (values <= used[1])]
    holding = [each for each in (_FLOAT_RANGES if are_floats else _INTEGER_RANGES) if _holds(each, used)]
    copied = [each for each in holding if _were_8_bits(values, each)]
    filled = [each for each in holding if _width(used) > _LEAST_USED * _width(each)]
    own = used if _width(used) else (min(used[0], 0), max(used[1], 1))
    return [*copied, *filled, own][0]


def _were_8_bits(values: np.ndarray, shown: Range) -> bool:
    """Whether they are an 8-bit picture scaled up to this range, however dark or dull it is."""
    step = _width(shown) / 255
    levels = (values - shown[0]) / step
    nearest, rounding = np.rint(levels), 0.5 / step if step > 1 else 0
    stay_apart = np.diff(nearest).all()
    return bool(stay_apart and np.abs(levels - nearest).max(initial=0) <= rounding + 1e-4)


def _holds(shown: Range, used: Range) -> bool:
    slack = _OVERSHOOT * min(_width(shown), _width(used))
    return shown[0] - slack <= used[0] and used[1] <= shown[1] + slack


def _width(ends: Range) -> float:
    return ends[1] - ends[0]
