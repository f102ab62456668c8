"""Logistic regression on cases that count unequally."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

NEWTON_STEPS = 20


class Rows(NamedTuple):
    """N cases for a regression: their (N, K) terms, (N,) targets from 0 to 1, and how much each counts."""

    terms: np.ndarray
    targets: np.ndarray
    shares: np.ndarray


def logistic_regression(rows: Iterable[Rows], *, intercept: float = 0) -> list[float]:
    """The likeliest coefficients, to two decimals, by Newton's method. The intercept is held as it is."""
    terms, targets, shares = map(np.concatenate, zip(*rows, strict=True))
    coefficients = np.zeros(terms.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = special.expit(intercept + terms @ coefficients)
        curvature = (terms.T * shares * chances * (1 - chances)) @ terms
        coefficients += np.linalg.lstsq(curvature, (shares * (targets - chances)) @ terms)[0]
    return coefficients.round(2).tolist()
