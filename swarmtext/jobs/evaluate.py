"""The `evaluate` job: a saved model's answers against the input's labels."""

import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from swarmtext.engine.metrics import class_scores
from swarmtext.errors import InputError
from swarmtext.jobs.applying import AppliedModel
from swarmtext.jobs.reading import describe_input, documents, labelled_rows, labels_of, read_source
from swarmtext.jobs.request import Progress, Source

_BATCH = 10_000
_LABELS_NAMED = 5


def evaluate_model(
    model_path: Path, source: Source, *, backend: str = "auto", progress: Progress | None = None
) -> dict[str, Any]:
    began = time.monotonic()
    applied = AppliedModel(model_path, backend)
    model = applied.model
    corpus = read_source(source, labels="required", model=model)
    applied.prepare_for(corpus)
    rows = labelled_rows(corpus)
    if not rows:
        raise InputError("No row has both a text and a label, so there is nothing to score.")
    answers: list[Any] = []
    reviews: list[str] = []
    seen: list[bool] = []
    for start in range(0, len(rows), _BATCH):
        data = documents(corpus, rows[start : start + _BATCH])
        if model.kind == "router":
            routing = model.route(data)
            answers.extend(map(str, routing.predicted))
            reviews.extend(routing.review)
            seen.extend(model.seen(data).tolist())
        else:
            answers.extend(model.assign(data).cluster.tolist())
        if progress:
            progress("Scoring", len(answers), len(rows))
    labels = labels_of(corpus, rows)
    if model.kind == "router":
        result = _score_router(list(map(str, model.classes)), labels, answers, reviews, seen)
    else:
        from swarmtext.engine.clustering.scores import cluster_scores

        result = {"documents": len(rows), "scores": cluster_scores(labels, answers), "notes": []}
    return {"job": "evaluate", "kind": model.kind, **describe_input(source, corpus), **result} | {
        "notes": [*corpus.notes, *result["notes"]],
        "backend": model.backend,
        "seed": model.settings.get("random_state"),
        "seconds": round(time.monotonic() - began, 2),
    }


def _score_router(
    classes: list[str], labels: list[str], predicted: list[str], reviews: list[str], seen: list[bool]
) -> dict[str, Any]:
    notes = []
    if unknown := Counter(label for label in labels if label not in classes):
        names = ", ".join(repr(label) for label, _ in unknown.most_common(_LABELS_NAMED))
        notes.append(
            f"Rows with a label that the model does not know count as wrong: {unknown.total():,}, such as {names}. "
            "If it was trained with --label-map, give the same map here."
        )
    fresh = [row for row, trained in enumerate(seen) if not trained]
    if not fresh:
        notes.append(
            "The model was trained on every one of these rows, so the scores say nothing about new documents. "
            "Evaluate on other rows, or use the scores that train reported."
        )
    overall = class_scores(labels, predicted)
    if fresh:
        labels, predicted, reviews = ([values[row] for row in fresh] for values in (labels, predicted, reviews))
    return {
        "documents": len(labels),
        "trained_on": sum(seen),
        "scored_on": "new rows" if fresh else "training rows",
        "scores": class_scores(labels, predicted),
        "routed": routed_scores(labels, predicted, reviews),
        "scores_with_trained_rows": {name: overall[name] for name in ("accuracy", "macro_f1")} if any(seen) else None,
        "notes": notes,
    }


def routed_scores(labels: Sequence[str], predicted: Sequence[str], reviews: Sequence[str]) -> dict[str, Any]:
    """The share of rows that no person is asked to review, and the share of those that are right."""
    right = [label == answer for label, answer, review in zip(labels, predicted, reviews, strict=True) if not review]
    return {"coverage": len(right) / len(labels), "precision": sum(right) / len(right) if right else None}
