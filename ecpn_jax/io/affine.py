"""Affine transforms of points that are given as x and y from an image's top left corner."""

import numpy as np

Affine = tuple[float, float, float, float, float, float]
"""(a, b, c, d, e, f) takes (x, y) to (a x + b y + c, d x + e y + f)."""

IDENTITY: Affine = (1, 0, 0, 0, 1, 0)


def linear_part(transform: Affine) -> np.ndarray:
    return np.reshape(transform, (2, 3))[:, :2]


def applied(transform: Affine, points: np.ndarray) -> np.ndarray:
    """Of (N, 2) points. Whole numbers stay whole under a transform of whole numbers."""
    return points if transform == IDENTITY else points @ linear_part(transform).T + transform[2::3]


def undone(transform: Affine, points: np.ndarray) -> np.ndarray:
    if transform == IDENTITY:
        return points
    return (points - transform[2::3]) @ np.linalg.inv(linear_part(transform)).T


def composed(second: Affine, first: Affine) -> Affine:
    product = np.reshape(second, (2, 3)) @ np.reshape((*first, 0, 0, 1), (3, 3))
    return tuple(product.ravel().tolist())
