"""The outline of each sort of ImageJ selection, round the pixels that ImageJ itself would measure."""

import numpy as np
from roifile import ROI_OPTIONS, ROI_SUBTYPE, ROI_TYPE, ImagejRoi

_POLYGONS = (ROI_TYPE.POLYGON, ROI_TYPE.FREEHAND, ROI_TYPE.TRACED)
_ANNOTATIONS = (ROI_SUBTYPE.TEXT, ROI_SUBTYPE.ARROW, ROI_SUBTYPE.IMAGE)
_MOVE_TO = 0
_POINTS_IN_STEP = {_MOVE_TO: 1, 1: 1, 2: 2, 3: 3, 4: 0}  # move, line, quadratic, cubic, close
_POINTS_PER_CURVE = 64
_NUDGE = np.array([1e-6, 0])  # ImageJ gives a pixel whose centre lies on an edge to the shape on its left
_FEWEST_SPLINE_POINTS, _SHORTEST_SPLINE_STEP = 100, 0.001


def rings_of(roi: ImagejRoi) -> list[np.ndarray]:
    """(V, 2) x and y, to be filled by the even-odd rule, the largest first. Lines, points and text have none.

    Raises:
      ValueError: if the ROI is damaged.
    """
    if roi.subtype in _ANNOTATIONS:
        return []
    if roi.multi_coordinates is not None:
        rings = _composite(roi.multi_coordinates.tolist())
    elif roi.roitype in _POLYGONS:
        corners = np.asarray(roi.coordinates(), float)
        rings = [_spline(corners) if roi.options & ROI_OPTIONS.SPLINE_FIT and len(corners) > 2 else corners]
    elif roi.roitype == ROI_TYPE.OVAL:
        rings = [_rounded_box(roi, np.inf)]
    elif roi.roitype == ROI_TYPE.RECT:
        rings = [_rounded_box(roi, roi.rounded_rect_arc_size)]
    else:
        return []
    rings = [ring + _NUDGE for ring in rings if len(ring) > 2]
    return sorted(rings, key=lambda ring: np.ptp(ring, axis=0).prod(), reverse=True)


def _rounded_box(roi: ImagejRoi, corner_diameter: float) -> np.ndarray:
    """ImageJ measures within whole-pixel bounds, even if the box was drawn between pixels."""
    low, high = np.array([[roi.left, roi.top], [roi.right, roi.bottom]], float)
    radii = np.minimum(corner_diameter, high - low) / 2
    quarter = np.linspace(0, np.pi / 2, _POINTS_PER_CURVE if corner_diameter else 1)
    arcs = []
    for turn, towards in enumerate(np.array([(1, 1), (-1, 1), (-1, -1), (1, -1)])):
        centre = np.where(towards > 0, high - radii, low + radii)
        angles = quarter + turn * np.pi / 2
        arcs.append(centre + radii * np.column_stack([np.cos(angles), np.sin(angles)]))
    return np.concatenate(arcs)


def _spline(nodes: np.ndarray) -> np.ndarray:
    """As Fit Spline: a closed cubic, on which nodes lie apart by the square root of their distance."""
    from scipy.interpolate import CubicSpline

    closed = np.concatenate([nodes, nodes[:1]])
    distances = np.hypot(*np.diff(closed, axis=0).T)
    at = np.cumsum([0, *np.sqrt(distances).clip(_SHORTEST_SPLINE_STEP)])
    count = max(int(distances.sum() / 2), _FEWEST_SPLINE_POINTS)
    return CubicSpline(at, closed, bc_type="periodic")(np.linspace(0, at[-1], count)[:-1])


def _composite(path: list[float]) -> list[np.ndarray]:
    """A Java path is a series of steps, each a code and then its points."""
    rings: list[list[list[float]]] = []
    at = 0
    while at < len(path):
        code, count = path[at], _POINTS_IN_STEP.get(int(path[at]))
        if count is None or at + 2 * count >= len(path) or (code != _MOVE_TO and not rings):
            raise ValueError("a composite's path is damaged")
        points = [path[at + 2 * n + 1 : at + 2 * n + 3] for n in range(count)]
        if code == _MOVE_TO:
            rings.append([])
        rings[-1] += _bezier([rings[-1][-1], *points]) if count > 1 else points
        at += 1 + 2 * count
    return [np.array(ring) for ring in rings]


def _bezier(controls: list[list[float]]) -> list[list[float]]:
    along = np.linspace(0, 1, _POINTS_PER_CURVE)[1:, np.newaxis]
    points = np.array(controls)[:, np.newaxis]
    while len(points) > 1:
        points = (1 - along) * points[:-1] + along * points[1:]
    return points[0].tolist()
