"""The softmax of decision values, and the thresholds of confidence at which a precision can be promised."""

from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from swarmtext.errors import InputError
from swarmtext.messages import translatable

_LOG_RANGE = (-4.0, 9.0)
# The chance that the true precision at a threshold is below its bound.
_RISK = 0.05
_CURVE_POINTS = 100


class CoveragePoint(TypedDict):
    confidence: float
    coverage: float
    precision: float


class Promise(TypedDict):
    precision: float
    threshold: float | None
    coverage: float


def check_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"precision must lie between 0 and 1, as in 0.95; got {precision!r}.")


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


def _by_threshold(confidence: np.ndarray, *amounts: np.ndarray) -> list[np.ndarray]:
    """Each distinct confidence, descending, then each amount's total at or above it."""
    levels, level_of = np.unique(-confidence, return_inverse=True)
    return [-levels, *(np.bincount(level_of, amount).cumsum() for amount in amounts)]


@dataclass(frozen=True)
class Thresholds:
    """Every threshold that promises more than all lower ones do, ascending."""

    confidence: np.ndarray
    precision: np.ndarray  # the Clopper-Pearson lower bound
    coverage: np.ndarray  # the share of the held-out rows that it routes

    def reaching(self, precision: float) -> tuple[float | None, float]:
        """The least threshold that promises this precision, if any does, and its coverage."""
        at = int(np.searchsorted(self.precision, precision))
        return (float(self.confidence[at]), float(self.coverage[at])) if at < len(self.precision) else (None, 0.0)

    def promises(self) -> list[Promise]:
        """What asking for each whole percentage from 50 would give."""
        reached = {percent / 100: self.reaching(percent / 100) for percent in range(50, 100)}
        return [Promise(precision=asked, threshold=at, coverage=share) for asked, (at, share) in reached.items()]

    def advice(self) -> str:
        """For a precision that is out of reach."""
        if not (percent := int(100 * self.precision.max(initial=0))):
            return translatable("No precision can be promised.")
        share = self.reaching(percent / 100)[1]
        return translatable(
            "The highest within reach is {percent}% (--precision {precision}), for {share:.0%} of the rows.",
            percent=percent,
            precision=percent / 100,
            share=share,
        )


def fit_thresholds(
    confidence: np.ndarray, right: np.ndarray, copies: np.ndarray, known: np.ndarray, weights: np.ndarray | None = None
) -> Thresholds:
    """Only the `known` rows can be routed.

    Rows with equal `copies` are one text: each counts towards the precision, but together they are one observation.
    `weights` say what each row stands for. They give the coverage, and can lower a precision but never raise it.
    """
    from scipy.special import betaincinv

    weights = np.ones(len(known)) if weights is None else weights
    total, (confidence, right, copies, weights) = (
        weights.sum(),
        (part[known] for part in (confidence, right, copies, weights)),
    )
    shares = 1 / np.bincount(copies)[copies]
    totals = _by_threshold(confidence, weights, weights * right, shares, shares * right)
    levels, rows, rows_right, texts, texts_right = (running[::-1] for running in totals)
    hits = np.minimum(texts_right, texts * rows_right / rows)
    bounds = np.where(hits > 0, betaincinv(hits, texts - hits + 1, _RISK), 0)
    gains = np.diff(np.maximum.accumulate(bounds), prepend=0) > 0
    return Thresholds(levels[gains], bounds[gains], np.minimum(rows[gains] / total, 1))


def coverage_curve(confidence: np.ndarray, right: np.ndarray, weights: np.ndarray) -> list[CoveragePoint]:
    levels, routed, hits = _by_threshold(confidence, weights, weights * right)
    shown = np.unique(np.searchsorted(routed, np.linspace(0, routed[-1], _CURVE_POINTS + 1)[1:]))
    return [
        {"confidence": levels[at].item(), "coverage": float(routed[at] / routed[-1]), "precision": precision}
        for at, precision in zip(shown, (hits / routed)[shown].tolist(), strict=True)
    ]
