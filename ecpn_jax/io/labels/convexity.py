"""Which side of a border is the grain: grains bulge, and what lies between them is hollow."""

import numpy as np

_WINDOW_PX = 1024
_REACHES = (3, 6, 12, 24, 48, 96)
_LEAST_BULGE_PX = 0.6
_FEWEST_PIECES, _MOST_PIECES, _SMALLEST_PIECE_PX, _SOLID = 4, 200, 20, 0.9


def convex_share(region: np.ndarray) -> float | None:
    """Of a region's border, where that bends, the share that bends round it. None if it hardly bends.

    It counts length and not turning, so the sharp notches between touching grains matter little.
    """
    from skimage.measure import find_contours

    window = _window_on_border(region)
    contours = find_contours(window, 0.5) if min(window.shape) > 1 else []
    bulges = [
        _bulges_px(contour, reach) for contour in contours for reach in _REACHES if 6 * reach < len(contour)
    ]
    bent = np.concatenate([[], *bulges])
    bent = bent[np.abs(bent) > _LEAST_BULGE_PX]
    return float(np.mean(bent > 0)) if len(bent) > 10 else None


def solid_share(region: np.ndarray, fewest_pieces: int = _FEWEST_PIECES) -> float | None:
    """Of a region's pieces, the share that nearly fill their convex hulls. None if there are too few."""
    from skimage.measure import label, regionprops

    pieces = regionprops(label(_window_on_border(region), connectivity=1))
    pieces = [piece for piece in pieces if piece.area >= _SMALLEST_PIECE_PX][:_MOST_PIECES]
    if len(pieces) < fewest_pieces:
        return None
    return float(np.mean([piece.area > _SOLID * _pixels_in_hull(piece.coords) for piece in pieces]))


def _pixels_in_hull(centres: np.ndarray) -> float:
    """By Pick's theorem, so that a thin lath is as solid as a disc."""
    from scipy.spatial import ConvexHull

    hull = ConvexHull(centres, qhull_options="QJ")  # which allows for a straight line
    corners = centres[hull.vertices]
    return hull.volume + np.gcd(*(corners - np.roll(corners, 1, axis=0)).T).sum() / 2 + 1


def _window_on_border(region: np.ndarray) -> np.ndarray:
    """A part that is enough to judge by, round a pixel of the border."""
    if region.size <= _WINDOW_PX**2:
        return region
    step = max(len(region) // _WINDOW_PX, 1)
    rows, columns = np.nonzero(region[::step, 1:] != region[::step, :-1])
    if not len(rows):
        return region[:1, :1]
    centre = np.array([rows[len(rows) // 2] * step, columns[len(rows) // 2]])
    top, left = np.minimum(centre - _WINDOW_PX // 2, np.subtract(region.shape, _WINDOW_PX)).clip(0)
    return region[top : top + _WINDOW_PX, left : left + _WINDOW_PX]


def _bulges_px(contour: np.ndarray, reach: int) -> np.ndarray:
    """How far each point lies outside the chord between those `reach` steps before and after it."""
    if (contour[0] == contour[-1]).all():
        contour = np.concatenate([contour[-reach - 1 : -1], contour, contour[1:reach]])
    before, here, after = contour[: -2 * reach], contour[reach:-reach], contour[2 * reach :]
    (chord_y, chord_x), (y, x) = (after - before).T, (here - before).T
    return (chord_y * x - chord_x * y) / np.hypot(chord_y, chord_x).clip(1)
