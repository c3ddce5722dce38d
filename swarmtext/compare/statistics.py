"""Intervals and paired tests for scores from repeated cross-validation.

Folds share training rows, so their scores vary less than independent ones would. Nadeau and Bengio (2003) widen
the variance of the mean by `overlap`, the ratio of test rows to training rows. It is 0 for independent runs.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import stats

CONFIDENCE = 0.95


def standard_error(values: Sequence[float], overlap: float) -> float:
    return math.sqrt((1 / len(values) + overlap) * np.var(values, ddof=1))


def mean_interval(values: Sequence[float], overlap: float) -> tuple[float, float | None, float | None]:
    """The mean with its lower and upper bounds. A single value has no bounds."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return mean, None, None
    margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, len(values) - 1)) * standard_error(values, overlap)
    return mean, mean - margin, mean + margin


def paired_p_value(differences: Sequence[float], overlap: float) -> float | None:
    """Two-sided, by the corrected resampled t-test. A single pair cannot be tested."""
    if len(differences) < 2:
        return None
    mean, error = abs(float(np.mean(differences))), standard_error(differences, overlap)
    if error == 0:
        return 0.0 if mean else 1.0
    return float(2 * stats.t.sf(mean / error, len(differences) - 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down correction for the number of tests."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()
