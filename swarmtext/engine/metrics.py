"""Scores of predicted classes against true ones."""

from collections.abc import Sequence
from typing import Any

import numpy as np

METRICS = ("macro_f1", "accuracy", "macro_precision", "macro_recall")
# With fewer rows than folds, a class's score says more about the deal than about the model.
LEAST_ROWS_TO_JUDGE = 5
_Z = 1.959964  # of a two-sided 95% interval


def class_rates(hits: Any, predicted: Any, actual: Any) -> dict[str, Any]:
    """Precision, recall and F1 from counts by class, in NumPy or CuPy. A rate of no rows is zero."""
    return {
        "precision": hits / (predicted + (predicted == 0)),
        "recall": hits / (actual + (actual == 0)),
        "f1": 2 * hits / (predicted + actual + (predicted + actual == 0)),
    }


def wilson_interval(hits: float, count: float) -> list[float]:
    if not count:
        return [0.0, 1.0]
    centre, half = hits + _Z**2 / 2, _Z * (hits * (count - hits) / count + _Z**2 / 4) ** 0.5
    return [max(0.0, (centre - half) / (count + _Z**2)), min(1.0, (centre + half) / (count + _Z**2))]


def class_scores(
    true_labels: Sequence | np.ndarray,
    predicted_labels: Sequence | np.ndarray,
    distinct_share: float = 1.0,
    rows: Sequence[int] | int = 1,
) -> dict[str, Any]:
    """The macro averages run over every class that is true or predicted, as scikit-learn's do.

    Copies of a text are no new evidence, so the intervals count only the `distinct_share` of the rows.
    `rows` says how many rows each pair of labels stands for.
    """

    def interval(hits: int, count: int) -> list[float]:
        return wilson_interval(int(hits) * distinct_share, int(count) * distinct_share)

    both = np.concatenate([np.asarray(true_labels, object), np.asarray(predicted_labels, object)]).astype(str)
    names, codes = np.unique(both, return_inverse=True)
    confusion = np.zeros((len(names), len(names)), np.int64)
    np.add.at(confusion, tuple(codes.reshape(2, -1)), rows)
    hits, predicted, actual = confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1)
    rates = class_rates(hits, predicted, actual)
    return {
        "accuracy": float(hits.sum() / actual.sum()),
        "accuracy_interval": interval(hits.sum(), actual.sum()),
        **{f"macro_{name}": float(values.mean()) for name, values in rates.items()},
        "classes": [
            {
                "label": label,
                "rows": int(actual[at]),
                **{name: float(values[at]) for name, values in rates.items()},
                "precision_interval": interval(hits[at], predicted[at]),
                "recall_interval": interval(hits[at], actual[at]),
                "too_small": bool(actual[at] < LEAST_ROWS_TO_JUDGE),
            }
            for at, label in enumerate(names.tolist())
        ],
        "confusion": {"labels": names.tolist(), "counts": confusion.tolist()},
    }
