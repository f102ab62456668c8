"""The ellipse that has each grain's second moments, whose axes are its a-axis and b-axis."""

import numpy as np

from ecpn_jax.grains.runs import Runs, run_batches


def areas_and_b_axes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(N,) each, in pixels and in order of label."""
    areas, b_axes = [np.zeros(0, int)], [np.zeros(0)]
    for runs in run_batches(labels):
        areas.append(runs.total(runs.stop - runs.start))
        b_axes.append(fit_ellipses(runs, areas[-1])["b_axis"])
    return np.concatenate(areas), np.concatenate(b_axes)


def fit_ellipses(runs: Runs, area: np.ndarray) -> dict[str, np.ndarray]:
    """As scikit-image defines them."""
    length, middle = runs.stop - runs.start, (runs.start + runs.stop - 1) / 2
    x, y = runs.total(length * middle) / area, runs.total(length * runs.row) / area
    dx, dy = middle - x[runs.grain], runs.row - y[runs.grain]
    xx = runs.total(length * (dx**2 + (length**2 - 1) / 12)) / area
    yy, xy = runs.total(length * dy**2) / area, runs.total(length * dx * dy) / area
    mean, spread = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return {
        "x": x,
        "y": y,
        "a_axis": 4 * np.sqrt(mean + spread),
        "b_axis": 4 * np.sqrt(np.maximum(mean - spread, 0)),
        "orientation_deg": np.degrees(np.arctan2(-2 * xy, xx - yy) / 2).round(6) % 180,
    }
