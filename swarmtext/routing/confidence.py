"""From decision values to calibrated confidence, and from confidence to a promise of precision."""

from typing import TypedDict

import numpy as np

_LOG_RANGE = (-4.0, 9.0)
# The chance that the true precision at a threshold is below its bound.
_RISK = 0.05
_CURVE_POINTS = 100


class CoveragePoint(TypedDict):
    confidence: float
    coverage: float
    precision: float


def probabilities(values: np.ndarray, inverse_temperature: float) -> np.ndarray:
    """A softmax, which keeps the classes' order: the most confident class is always the predicted one."""
    odds = np.exp((values - values.max(axis=1, keepdims=True)).astype(np.float64) * inverse_temperature)
    return odds / odds.sum(axis=1, keepdims=True)


def fit_inverse_temperature(values: np.ndarray, classes: np.ndarray) -> float:
    """The inverse temperature at which confidence best matches how often held-out predictions are right."""
    from scipy.optimize import minimize_scalar

    # Shrunk towards a half by one row, as in Platt scaling, so that a faultless sample does not give certainty.
    right = ((values.argmax(axis=1) == classes) * len(classes) + 1) / (len(classes) + 2)

    def loss(logarithm: float) -> float:
        confidence = probabilities(values, np.exp(logarithm)).max(axis=1).clip(1e-12, 1 - 1e-12)
        return -float(np.mean(right * np.log(confidence) + (1 - right) * np.log1p(-confidence)))

    return float(np.exp(minimize_scalar(loss, bounds=_LOG_RANGE, method="bounded").x))


def _by_threshold(confidence: np.ndarray, *amounts: np.ndarray | None) -> list[np.ndarray]:
    """Each distinct confidence, descending, then each amount's total at or above it. None counts the rows."""
    levels, level_of = np.unique(-confidence, return_inverse=True)
    return [-levels, *(np.bincount(level_of, amount).cumsum() for amount in amounts)]


def precision_threshold(confidence: np.ndarray, right: np.ndarray, copies: np.ndarray, target: float) -> float | None:
    """The least confidence at which the Clopper-Pearson lower bound on precision reaches the target.

    Rows with equal `copies` are one text: each counts towards the precision, but together they are one observation.
    """
    from scipy.special import betaincinv

    shares = 1 / np.bincount(copies)[copies]
    levels, rows, rows_right, texts, texts_right = _by_threshold(confidence, None, right, shares, shares * right)
    hits = np.minimum(texts_right, texts * rows_right / rows)
    reached = np.flatnonzero((hits > 0) & (betaincinv(hits, texts - hits + 1, _RISK) >= target))
    return float(levels[reached[-1]]) if len(reached) else None


def coverage_curve(confidence: np.ndarray, right: np.ndarray) -> list[CoveragePoint]:
    levels, routed, hits = _by_threshold(confidence, None, right)
    shown = np.unique(np.searchsorted(routed, np.linspace(0, len(right), _CURVE_POINTS + 1)[1:]))
    return [
        {"confidence": levels[at].item(), "coverage": routed[at].item() / len(right), "precision": precision}
        for at, precision in zip(shown, (hits / routed)[shown].tolist(), strict=True)
    ]
