"""The account that a trained router gives of itself."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from swarmtext.estimators.svm_settings import describe_parameters
from swarmtext.files.names import some
from swarmtext.routing.confidence import coverage_curve
from swarmtext.routing.kernel import Fit
from swarmtext.routing.linear import LinearFitter, ProfilesOnly
from swarmtext.routing.metrics import LEAST_ROWS_TO_JUDGE, class_scores, stray_notes
from swarmtext.routing.model import Router
from swarmtext.routing.training import Training

_DOMINANT_GROUP, _NAMED_CLASSES = 0.3, 30


@dataclass
class Audit:
    """How each training row fared with an SVM that was neither tuned nor trained on it."""

    likelihoods: np.ndarray
    classes: np.ndarray
    judged: np.ndarray  # by class
    teachers: np.ndarray  # how many rows of its class its SVM was trained on
    copies: np.ndarray  # equal for near-identical texts
    unfamiliar: np.ndarray

    def __post_init__(self) -> None:
        self.predicted, self.confidence = self.likelihoods.argmax(axis=1), self.likelihoods.max(axis=1)
        self.right = self.predicted == self.classes


def conflicting_rows(fingerprints: np.ndarray, classes: np.ndarray) -> list[np.ndarray]:
    """Sets of rows that have one text and several labels."""
    order = np.lexsort((classes, fingerprints))
    texts, labels = fingerprints[order], classes[order]
    disputed = np.unique(texts[1:][(texts[1:] == texts[:-1]) & (labels[1:] != labels[:-1])])
    spans = zip(np.searchsorted(texts, disputed), np.searchsorted(texts, disputed, "right"), strict=True)
    return sorted((np.sort(order[first:last]) for first, last in spans), key=lambda rows: rows[0])


def describe_search(training: Training, router: Router, fit: Fit) -> dict[str, Any]:
    tuned, tuning, backend = training.searches[0], training.tuning, training.rows.backend
    fitter, notes = training.fitter, [*backend.notes]
    if isinstance(fitter, ProfilesOnly):
        notes.append(
            f"An SVM for each of {len(router.classes):,} classes would take about {fitter.seconds_needed:,.0f} s, "
            "which the time limit does not allow. The router is the class profiles alone, and the scores are theirs."
        )
    if isinstance(fitter, LinearFitter):
        notes.append(
            f"The distances between {router.documents:,} rows would take too much memory, so the SVM is linear."
        )
        if tuned.stopped != "time limit":
            notes.append("Its C, lift and profile weight were tuned again at full size, so are those of no one trial.")
        if fitter.least_uses > 2:
            notes.append(f"For lack of memory, it leaves out n-grams found in under {fitter.least_uses} rows.")
    if left_out := router.vectorizer.left_out:
        notes.append(f"For lack of memory, these views were left out, which costs accuracy: {', '.join(left_out)}.")
    if tuned.trials and training.search_rows < router.documents:
        notes.append(f"The settings were tuned on a sample of {training.search_rows:,} rows; all rows were trained on.")
    if (largest := np.bincount(training.groups).max() / router.documents) > _DOMINANT_GROUP:
        notes.append(
            f"One group, or one text's copies, holds {largest:.0%} of the rows. It is scored by an SVM trained without "
            "it, so the scores describe unrelated groups, and understate how more rows of that group would fare."
        )
    if not training.teachers().any():
        notes.append("Each class lies in one group, so holding it out leaves nothing to learn from: the scores are 0.")
    if not fit.converged:
        notes.append("The final fit did not converge, so its decision values are approximate.")
    cut_short = any(search.stopped == "time limit" for search in training.searches)
    return {
        "documents": router.documents,
        "backend": backend.name,
        "ran_on": {"search": tuned.place, "final fit": fit.place},
        "seed": tuning.seed,
        "method": fitter.method,
        "trials": len(tuned.trials),
        "checking_trials": sum(len(search.trials) for search in training.searches[1:]),
        "unconverged_trials": sum(not trial.converged for trial in tuned.trials),
        "stopped": "time limit" if cut_short else tuned.stopped,
        "settings": router.settings | {"metric": tuning.metric},
        "parameters": describe_parameters(tuned.parameters)
        | {"view_weights": dict(zip(router.vectorizer.names, tuned.parameters.view_weights, strict=True))},
        "notes": notes,
    }


def describe_scores(audit: Audit, router: Router) -> dict[str, Any]:
    names = np.array([str(name) for name in router.classes], object)
    distinct_share, unjudged = len(np.unique(audit.copies)) / len(audit.copies), set(names[~audit.judged])
    scores = class_scores(
        names[audit.classes],
        names[audit.predicted],
        distinct_share,
        learnt=set(names[audit.classes[audit.teachers > 0]]),
    )
    for entry in scores["classes"]:
        entry["too_small"] |= entry["label"] in unjudged
    notes = stray_notes(scores)
    if small := [entry["label"] for entry in scores["classes"] if entry["too_small"]]:
        notes.append(
            f"Classes with under {LEAST_ROWS_TO_JUDGE} unrelated rows are trained on, but are too small to judge"
            f"{' or to tune for' if audit.judged.sum() >= 2 else ''}: {some(small, _NAMED_CLASSES)}."
        )
    return {
        "scores": scores,
        "coverage_curve": coverage_curve(audit.confidence, audit.right),
        "precision_target": None if router.precision is None else _precision_target(audit, router, names),
        "notes": notes,
    }


def _precision_target(audit: Audit, router: Router, names: np.ndarray) -> dict[str, Any]:
    routed = router.reasons(audit.confidence, audit.unfamiliar) == ""
    counts, hits = (np.bincount(audit.predicted[rows], minlength=len(names)) for rows in (routed, routed & audit.right))
    return {
        "target": router.precision,
        "reached": router.threshold is not None,
        "threshold": router.threshold,
        "coverage": float(routed.mean()),
        "precision": float(audit.right[routed].mean()) if routed.any() else None,
        "classes": [
            {"label": name, "routed": count, "precision": hit / count if count else None}
            for name, count, hit in zip(names, counts.tolist(), hits.tolist(), strict=True)
        ],
    }
