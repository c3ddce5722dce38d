"""Scores of predicted classes against true ones."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import repeat
from typing import Any, NotRequired, TypedDict

import numpy as np

from swarmtext.files.label_scheme import ONE_CLASS, LabelScheme
from swarmtext.files.names import some
from swarmtext.messages import translatable
from swarmtext.routing.targets import Sets

# With fewer rows than folds, a class's score says more about the split than about the model.
LEAST_ROWS_TO_JUDGE = 5
_STRAY_SHARE, _STRAY_ROWS = 0.05, 2
_MOST_CONFUSED = 1000  # classes in the confusion matrix, which grows with their square
_Z = 1.959964  # of a two-sided 95% interval


class Scores(TypedDict):
    accuracy: float
    accuracy_interval: list[float]
    macro_precision: float
    macro_recall: float
    macro_f1: float
    stray_classes: list[str]
    macro_f1_with_strays: float
    classes: list[dict[str, Any]]
    confusion: dict[str, list]  # it is empty for sets
    micro_f1: NotRequired[float]  # of sets
    levels: NotRequired[list[dict[str, Any]]]  # of paths: each level's name, and the accuracy down to it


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


def paired_interval(leads: Collection[int], rows: int) -> list[float]:
    """For a difference in accuracy on `rows` rows. `leads` has its sum over each text's copies, unless that is zero.

    Half a row is added to each of the four outcomes (Agresti and Min, 2005), so that few differences prove nothing.
    """
    count = rows + 2
    gain = sum(leads) / count
    half = _Z * max(sum(lead**2 for lead in leads) + 1 - count * gain**2, 0) ** 0.5 / count
    return [max(min(gain - half, sum(leads) / rows), -1.0), min(max(gain + half, sum(leads) / rows), 1.0)]


def class_scores(
    true_labels: Sequence | np.ndarray,
    predicted_labels: Sequence | np.ndarray,
    distinct_share: float = 1.0,
    rows: Sequence[int] | int = 1,
    learnt: Collection[str] | None = None,
    scheme: LabelScheme = ONE_CLASS,
    weights: np.ndarray | None = None,
) -> Scores:
    """The macro averages run over every class that is true or predicted, as scikit-learn's do.

    Given the classes that the router has `learnt`, they leave out a few stray rows of others, such as a totals row.
    Each would score zero and weigh as much as a real class. Accuracy counts them as wrong.
    Copies of a text are no new evidence, so the intervals count only the `distinct_share` of the rows.
    `rows` says how many rows each pair of labels stands for. Accuracy counts whole sets and whole paths.
    `weights` apply to every rate, and widen its interval (Kish, 1965). The counts of rows stay as they are.
    """
    weights = np.ones(1) if weights is None else weights / weights.mean()
    evidence = distinct_share / np.square(weights).mean()

    def interval(hits: float, count: float) -> list[float]:
        return wilson_interval(float(min(hits, count) * evidence), float(count * evidence))

    both = np.concatenate([np.asarray(true_labels, object), np.asarray(predicted_labels, object)]).astype(str)
    names, codes = np.unique(both, return_inverse=True)
    true, given = codes.reshape(2, -1)
    counts, own = np.broadcast_to(rows, len(true)), dict[str, Any]()
    amounts = counts * weights
    right, total = float(amounts[true == given].sum()), float(amounts.sum())
    if scheme.several:
        sizes = _set_counts(names, true, given, counts, scheme)[-1]
        names, hits, predicted, actual = _set_counts(names, true, given, amounts, scheme)
        own["micro_f1"] = float(class_rates(hits.sum(), predicted.sum(), actual.sum())["f1"])
        kept, real, confused = np.ones(len(names), bool), predicted, dict[str, list](labels=[], counts=[])
    else:
        confusion = np.zeros((len(names), len(names)), np.int64)
        np.add.at(confusion, (true, given), counts)
        sizes = confusion.sum(axis=1)
        kept = ~_strays(names, sizes, learnt)
        hits, predicted, real, actual = (
            np.bincount(places, amounts * among, len(names))
            for places, among in ((true, true == given), (given, True), (given, kept[true]), (true, True))
        )
        listed = np.sort(np.argsort(2 * hits - predicted - actual, kind="stable")[:_MOST_CONFUSED])
        confused = {"labels": names[listed].tolist(), "counts": confusion[np.ix_(listed, listed)].tolist()}
    for depth, level in enumerate(scheme.levels, 1):
        branches = np.array([scheme.join(scheme.split(name)[:depth]) for name in names.tolist()])
        agree = true == given if depth == len(scheme.levels) else branches[true] == branches[given]
        own.setdefault("levels", []).append({"name": level, "accuracy": float(amounts[agree].sum()) / total})
    rates, averaged = class_rates(hits, predicted, actual), class_rates(hits[kept], real[kept], actual[kept])
    return {
        "accuracy": right / total,
        "accuracy_interval": interval(right, total),
        "macro_precision": float(averaged["precision"].mean()),
        "macro_recall": float(averaged["recall"].mean()),
        "macro_f1": float(averaged["f1"].mean()),
        "stray_classes": names[~kept].tolist(),
        "macro_f1_with_strays": float(rates["f1"].mean()),
        "classes": [
            {
                "label": label,
                "rows": int(sizes[at]),
                **{name: float(values[at]) for name, values in rates.items()},
                "precision_interval": interval(hits[at], predicted[at]),
                "recall_interval": interval(hits[at], actual[at]),
                "too_small": bool(sizes[at] < LEAST_ROWS_TO_JUDGE),
            }
            for at, label in enumerate(names.tolist())
        ],
        "confusion": confused,
        **own,  # type: ignore[typeddict-item]
    }


def _set_counts(
    labels: np.ndarray, true: np.ndarray, given: np.ndarray, rows: np.ndarray, scheme: LabelScheme
) -> tuple[np.ndarray, ...]:
    """The single classes, then each one's hits, predictions and rows."""
    sets = Sets(labels.tolist(), scheme)
    actual, predicted = sets.members[true], sets.members[given]
    return np.array(sets.classes), *(rows @ members for members in (actual.multiply(predicted), predicted, actual))


def routed_scores(answers: Iterable[tuple[Any, Any, str]], weights: Iterable[float] | None = None) -> dict[str, Any]:
    """From each row's label, answer and reason for review: the share routed, and the share of those that are right."""
    tally = defaultdict[Any, float](float)
    for (label, answer, review), weight in zip(answers, repeat(1) if weights is None else weights, strict=False):
        tally["reviewed" if review else label == answer] += weight
    routed = tally[True] + tally[False]
    return {"coverage": routed / sum(tally.values()), "precision": tally[True] / routed if routed else None}


def stray_notes(scores: Scores) -> list[str]:
    if not (strays := scores["stray_classes"]):
        return []
    return [
        translatable(
            "Macro-F1 leaves out the stray rows of classes that the router had no other row of: {names}. With "
            "them it is {score:.1%}.",
            names=some(strays),
            score=scores["macro_f1_with_strays"],
        )
    ]


def _strays(names: np.ndarray, sizes: np.ndarray, learnt: Collection[str] | None) -> np.ndarray:
    stray = np.array([learnt is not None and name not in learnt for name in names]) & (sizes == 1)
    # Where the classes dwindle by degrees, those of one row are the end of a long tail, and are real.
    stand_apart = not ((sizes > 0) & (sizes < LEAST_ROWS_TO_JUDGE) & ~stray).any()
    are_few = sizes[stray].sum() <= max(_STRAY_ROWS, stand_apart * _STRAY_SHARE * sizes.sum())
    return stray & are_few & (np.count_nonzero(sizes[~stray]) >= 2)
