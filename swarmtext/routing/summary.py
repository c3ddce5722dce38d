"""What a training reports: its scores, its notes, and the rows that a person should check."""

import time
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from swarmtext.files.names import some
from swarmtext.routing.confidence import CoveragePoint, coverage_curve
from swarmtext.routing.fitness import large_classes
from swarmtext.routing.fitters import Fit
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE, Scores, class_scores, stray_notes
from swarmtext.routing.model import Router
from swarmtext.routing.preparation import Labels, Prepared
from swarmtext.routing.training import HeldOut, Training
from swarmtext.routing.tuning import Tuned
from swarmtext.text.fitting import CleaningCounts

_DOMINANT_GROUP, _NAMED_CLASSES = 0.3, 30
_SUSPECT_LEAD = 0.3  # a row is suspect when another class is this much likelier than its label


class PrecisionTarget(TypedDict):
    target: float
    reached: bool
    threshold: float | None
    coverage: float
    precision: float | None
    classes: list[dict[str, Any]]  # each one's label, rows routed and precision


class Suspect(TypedDict):
    row: int
    suggested: Any
    confidence: float
    label: Any


@dataclass(frozen=True)
class RouterSummary:
    """Its fields are the keys of `summary_` and of summary.json."""

    documents: int
    backend: str
    ran_on: dict[str, str]
    seed: int
    method: str
    trials: int
    checking_trials: int
    unconverged_trials: int
    stopped: str
    settings: dict[str, Any]
    parameters: dict[str, Any]
    cleaning: CleaningCounts | None
    notes: list[str]
    scores: Scores
    coverage_curve: list[CoveragePoint]
    precision_target: PrecisionTarget | None
    seconds: float


def summarize(
    router: Router,
    prepared: Prepared,
    training: Training,
    search: Tuned,
    fit: Fit,
    held_out: HeldOut,
    reviewed: np.ndarray,
    began: float,
) -> RouterSummary:
    names, backend = np.array([str(name) for name in router.classes], object), training.rows.backend
    scores, score_notes = _scores(training, held_out, prepared.copies, names)
    notes = [f"Rows left out for a blank text or label: {prepared.blank_rows:,}."] if prepared.blank_rows else []
    notes += [*backend.notes, *training.fitter.notes(search.stopped)]
    if left_out := ", ".join(prepared.views_left_out):
        notes.append(f"For lack of memory, these views were left out, which costs accuracy: {left_out}.")
    notes += [*_training_notes(training, search, fit, held_out), *score_notes]
    view_weights = dict(zip(router.vectorizer.names, search.parameters.view_weights, strict=True))
    return RouterSummary(
        documents=router.documents,
        backend=backend.name,
        ran_on={"search": search.ran_on, "final fit": fit.ran_on},
        seed=training.tuning.swarm.seed,
        method=fit.method,
        trials=len(search.trials),
        checking_trials=sum(len(check.trials) for check in held_out.searches),
        unconverged_trials=sum(not trial.converged for trial in search.trials),
        stopped="time limit" if any(check.stopped == "time limit" for check in held_out.searches) else search.stopped,
        settings=router.settings | {"metric": training.tuning.metric},
        parameters=search.parameters.scalars() | {"view_weights": view_weights},
        cleaning=prepared.cleaning.counts,
        notes=notes,
        scores=scores,
        coverage_curve=coverage_curve(held_out.confidence, held_out.right),
        precision_target=_precision_target(router, held_out, ~reviewed, names),
        seconds=round(time.monotonic() - began, 2),
    )


def _training_notes(training: Training, search: Tuned, fit: Fit, held_out: HeldOut) -> list[str]:
    notes, rows = [], len(training.rows)
    if search.trials and training.search_rows < rows:
        notes.append(f"The settings were tuned on a sample of {training.search_rows:,} rows; all rows were trained on.")
    if (largest := np.bincount(training.rows.groups).max() / rows) > _DOMINANT_GROUP:
        notes.append(
            f"One group, or one text's copies, holds {largest:.0%} of the rows. It is scored by an SVM trained without "
            "it, so the scores describe unrelated groups, and understate how more rows of that group would fare."
        )
    if not held_out.class_rows.any():
        notes.append("Each class lies in one group, so holding it out leaves nothing to learn from: the scores are 0.")
    if not fit.converged:
        notes.append("The final fit did not converge, so its decision values are approximate.")
    return notes


def _scores(training: Training, held_out: HeldOut, copies: np.ndarray, names: np.ndarray) -> tuple[Scores, list[str]]:
    classes = training.rows.classes
    large, learnt = large_classes(training.rows), set(names[classes[held_out.class_rows > 0]])
    distinct_share, unjudged = len(np.unique(copies)) / len(copies), set(names[~large])
    scores = class_scores(names[classes], names[held_out.predicted], distinct_share, learnt=learnt)
    for entry in scores["classes"]:
        entry["too_small"] |= entry["label"] in unjudged
    notes = stray_notes(scores)
    if small := [entry["label"] for entry in scores["classes"] if entry["too_small"]]:
        notes.append(
            f"Classes with under {LEAST_ROWS_TO_JUDGE} unrelated rows are trained on, but are too small to judge"
            f"{' or to tune for' if large.sum() >= 2 else ''}: {some(small, _NAMED_CLASSES)}."
        )
    return scores, notes


def _precision_target(
    router: Router, held_out: HeldOut, routed: np.ndarray, names: np.ndarray
) -> PrecisionTarget | None:
    if router.precision is None:
        return None
    predicted, right = held_out.predicted, held_out.right
    counts, hits = (np.bincount(predicted[rows], minlength=len(names)) for rows in (routed, routed & right))
    return {
        "target": router.precision,
        "reached": router.threshold is not None,
        "threshold": router.threshold,
        "coverage": float(routed.mean()),
        "precision": float(right[routed].mean()) if routed.any() else None,
        "classes": [
            {"label": name, "routed": count, "precision": hit / count if count else None}
            for name, count, hit in zip(names, counts.tolist(), hits.tolist(), strict=True)
        ],
    }


def suspect_rows(held_out: HeldOut, labels: Labels) -> list[Suspect]:
    """Rows whose label looks wrong, worst first. A row is not suspect if its SVM saw too few rows of its class."""
    names, classes = labels.names.tolist(), labels.classes
    lead = held_out.confidence - held_out.probabilities[np.arange(len(classes)), classes]
    rows = np.flatnonzero((lead >= _SUSPECT_LEAD) & (held_out.class_rows >= LEAST_ROWS_TO_JUDGE))
    return [
        {
            "row": int(labels.rows[row]),
            "suggested": names[held_out.predicted[row]],
            "confidence": float(held_out.confidence[row]),
            "label": names[classes[row]],
        }
        for row in rows[np.argsort(-lead[rows], kind="stable")]
    ]


def conflicting_rows(fingerprints: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    """Sets of rows that have one text and several labels."""
    order = np.lexsort((classes, fingerprints))
    texts, labels = fingerprints[order], classes[order]
    disputed = np.unique(texts[1:][(texts[1:] == texts[:-1]) & (labels[1:] != labels[:-1])])
    spans = zip(np.searchsorted(texts, disputed), np.searchsorted(texts, disputed, "right"), strict=True)
    return sorted((np.sort(order[first:last]) for first, last in spans), key=lambda rows: rows[0])
