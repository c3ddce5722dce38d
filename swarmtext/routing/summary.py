"""What a training reports: its scores, its notes, and the rows that a person should check."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np

from swarmtext.files.names import some
from swarmtext.messages import translatable
from swarmtext.routing.confidence import CoveragePoint, Promise, coverage_curve
from swarmtext.routing.fitness import large_classes
from swarmtext.routing.fitters import Fit
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE, Scores, class_scores, stray_notes
from swarmtext.routing.model import Router
from swarmtext.routing.preparation import Labels, Prepared
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.training import HeldOut, Training
from swarmtext.routing.tuning import Tuned
from swarmtext.text.fitting import CleaningCounts

_DOMINANT_GROUP, _NAMED_CLASSES, _NAMED_PATHS = 0.3, 30, 3
_SUSPECT_LEAD = 0.3  # a row is suspect when another class is this much likelier than its label


class PrecisionTarget(TypedDict):
    target: float
    reached: bool
    threshold: float | None
    coverage: float
    precision: float | None
    advice: str | None  # what is within reach, if the target is not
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
    unlabelled: int  # rows with no label that took part
    labels: str  # "one class", "several labels" or "levels"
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
    promises: list[Promise]
    precision_target: PrecisionTarget | None
    seconds: float


def summarize(
    router: Router,
    prepared: Prepared,
    training: Training,
    search: Tuned,
    fit: Fit,
    held_out: HeldOut,
    began: float,
) -> RouterSummary:
    backend, (scores, score_notes) = training.rows.backend, _scores(training, held_out, prepared.copies)
    kind, kind_notes = _kind_of_labels(training.rows)
    rows = training.rows
    unlabelled = prepared.unlabelled_rows if rows.pool else 0
    blank = prepared.blank_rows + prepared.unlabelled_rows - unlabelled
    notes = [translatable("Rows left out for a blank text or label: {count:,}.", count=blank)] if blank else []
    notes += [*kind_notes, *backend.notes, *training.fitter.notes(search.stopped)]
    if left_out := ", ".join(prepared.views_left_out):
        notes.append(
            translatable(
                "For lack of memory, these views were left out, which costs accuracy: {views}.", views=left_out
            )
        )
    notes += [*_training_notes(training, search, fit, held_out), *score_notes]
    view_weights = dict(zip(router.vectorizer.names, search.parameters.view_weights, strict=True))
    return RouterSummary(
        documents=router.documents,
        unlabelled=unlabelled,
        labels=kind,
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
        coverage_curve=coverage_curve(held_out.confidence, held_out.right, rows.stands_for),
        promises=router.thresholds.promises() if router.thresholds else [],
        precision_target=_precision_target(router, training.rows, held_out),
        seconds=round(time.monotonic() - began, 2),
    )


def _training_notes(training: Training, search: Tuned, fit: Fit, held_out: HeldOut) -> list[str]:
    notes, rows = [], len(training.rows)
    if search.trials and training.search_rows < rows:
        notes.append(
            translatable(
                "The settings were tuned on a sample of {count:,} rows; all rows were trained on.",
                count=training.search_rows,
            )
        )
    if held_out.blend:
        notes.append(translatable("The lift of rare classes and the profile weight were tuned again on all rows."))
    if (largest := np.bincount(training.rows.groups).max() / rows) > _DOMINANT_GROUP:
        notes.append(
            translatable(
                "One group, or one text's copies, holds {share:.0%} of the rows. It is scored by an SVM trained "
                "without it, so the scores describe unrelated groups, and understate how more rows of that group "
                "would fare.",
                share=largest,
            )
        )
    if not held_out.class_rows.any():
        notes.append(
            translatable(
                "Each class lies in one group, so holding it out leaves nothing to learn from: the scores are 0."
            )
        )
    if not fit.converged:
        notes.append(translatable("The final fit did not converge, so its decision values are approximate."))
    return notes


def _kind_of_labels(rows: TrainingSet) -> tuple[str, list[str]]:
    scheme, classes = rows.targets.scheme, len(rows.targets.classes)
    if scheme.several:
        return "several labels", [
            translatable(
                "The label column holds lists, so the router gives each text a set out of {count:,} classes. "
                "Training rows have {mean:.1f} on average. Accuracy and precision count whole sets.",
                count=classes,
                mean=rows.members.nnz / len(rows),
            )
        ]
    if scheme.levels:
        return "levels", [
            translatable(
                "The router gives each text one of the {count:,} paths through {levels} that occur in training. "
                "Accuracy and precision count whole paths.",
                count=classes,
                levels=scheme.join(scheme.levels),
            )
        ]
    return "one class", []


def _scores(training: Training, held_out: HeldOut, copies: np.ndarray) -> tuple[Scores, list[str]]:
    targets, large = training.rows.targets, large_classes(training.rows)
    truth = np.array([str(label) for label in targets.labels], object)[training.rows.classes]
    unjudged = {str(name) for name, is_large in zip(targets.classes, large, strict=True) if not is_large}
    distinct_share, learnt = len(np.unique(copies)) / len(copies), set(truth[held_out.class_rows > 0])
    scores = class_scores(
        truth,
        held_out.predicted,
        distinct_share,
        learnt=learnt,
        scheme=targets.scheme,
        weights=training.rows.stands_for,
    )
    for entry in scores["classes"]:
        entry["too_small"] |= entry["label"] in unjudged
    notes = stray_notes(scores)
    if small := [entry["label"] for entry in scores["classes"] if entry["too_small"]]:
        named = _NAMED_PATHS if targets.scheme.levels else _NAMED_CLASSES
        use = translatable("to judge or to tune for") if large.sum() >= 2 else translatable("to judge")
        notes.append(
            translatable(
                "Classes with under {count} unrelated rows are trained on, but are too small {use}: {names}.",
                count=LEAST_ROWS_TO_JUDGE,
                use=use,
                names=some(small, named),
            )
        )
    return scores, notes


def _precision_target(router: Router, rows: TrainingSet, held_out: HeldOut) -> PrecisionTarget | None:
    if router.precision is None or router.thresholds is None:
        return None
    routed = ~held_out.unfamiliar & (held_out.confidence >= (router.threshold or np.inf))
    targets, counts, hits = rows.targets, Counter[Any](), Counter[Any]()
    for answer, label in zip(held_out.predicted[routed], rows.classes[routed].tolist(), strict=True):
        counts.update(given := targets.classes_of(answer))
        hits.update(set(given).intersection(targets.classes_of(targets.labels[label])))
    return {
        "target": router.precision,
        "reached": router.threshold is not None,
        "threshold": router.threshold,
        "coverage": float(np.average(routed, weights=rows.stands_for)),
        "precision": float(np.average(held_out.right[routed], weights=rows.stands_for[routed]))
        if routed.any()
        else None,
        "advice": router.thresholds.advice() if router.threshold is None else None,
        "classes": [
            {
                "label": str(name),
                "routed": counts[name],
                "precision": hits[name] / counts[name] if counts[name] else None,
            }
            for name in targets.classes
        ],
    }


def suspect_rows(held_out: HeldOut, labels: Labels) -> list[Suspect]:
    names, lead = labels.names.tolist(), held_out.confidence - held_out.label_chance
    return [
        {
            "row": int(labels.rows[row]),
            "suggested": held_out.predicted[row],
            "confidence": float(held_out.confidence[row]),
            "label": names[labels.classes[row]],
        }
        for row in worst_suspects(lead, held_out.class_rows)
    ]


def worst_suspects(lead: np.ndarray, class_rows: np.ndarray) -> np.ndarray:
    """Rows whose label looks wrong, worst first. A row is not suspect if too few others of its class were learnt."""
    rows = np.flatnonzero((lead >= _SUSPECT_LEAD) & (class_rows >= LEAST_ROWS_TO_JUDGE))
    return rows[np.argsort(-lead[rows], kind="stable")]


def conflicting_rows(fingerprints: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    """Sets of rows that have one text and several labels."""
    order = np.lexsort((classes, fingerprints))
    texts, labels = fingerprints[order], classes[order]
    disputed = np.unique(texts[1:][(texts[1:] == texts[:-1]) & (labels[1:] != labels[:-1])])
    spans = zip(np.searchsorted(texts, disputed), np.searchsorted(texts, disputed, "right"), strict=True)
    return sorted((np.sort(order[first:last]) for first, last in spans), key=lambda rows: rows[0])
