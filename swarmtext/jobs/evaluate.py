"""The `evaluate` job: a saved model's answers against the input's labels."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.files.lists import read_label_map
from swarmtext.jobs.applying import AppliedModel
from swarmtext.jobs.reading import describe_input, documents, labelled_rows, labels_of, stream_source, streamed_classes
from swarmtext.jobs.request import Progress, Source
from swarmtext.jobs.topic_labels import topic_numbers
from swarmtext.routing.metrics import class_scores, stray_notes

_LABELS_NAMED = 5
_SUSPICIOUSLY_MANY_LABELS = 1000


class _Outcome(NamedTuple):
    """Rows are only counted by their outcome, so that memory does not grow with the file."""

    label: str
    answer: str | int
    review: str = ""
    trained_on: bool = False


def evaluate_model(
    model_path: Path, source: Source, *, backend: str = "auto", progress: Progress | None = None
) -> dict[str, Any]:
    began = time.monotonic()
    applied = AppliedModel(model_path, backend)
    model = applied.model
    if source.label_map:
        read_label_map(source.label_map)  # a mistake in it is refused now, not at the file's end
    batches = stream_source(source, model, labels="required")
    first = next(batches)
    against = "topics" if any(topic_numbers(first, source)) else "labels"
    typed: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    as_typed: Counter[_Outcome] = Counter()
    notes = []
    for batch in chain([first], batches):
        applied.prepare_for(batch)
        typed.update(batch.labels)
        if len(typed) > _SUSPICIOUSLY_MANY_LABELS:  # a column of ids is refused now, not at the file's end
            streamed_classes(source, model, str(first.label_column), typed)
        as_typed.update(_outcomes(model, batch))
        skipped.update(batch.skipped)
        notes += batch.notes
        if progress:
            progress("Scoring", as_typed.total(), 0)
    classes, label_notes = streamed_classes(source, model, str(first.label_column), typed)
    if not as_typed:
        raise InputError("No row has both a text and a label, so there is nothing to score.")
    outcomes: Counter[_Outcome] = Counter()
    for outcome, rows in as_typed.items():
        outcomes[outcome._replace(label=classes[outcome.label])] += rows
    result = (
        _score_router(set(map(str, model.classes)), outcomes) if model.kind == "router" else _score_topics(outcomes)
    )
    return {"job": "evaluate", "kind": model.kind, **describe_input(source, first), **result} | {
        "scored_against": against,
        "skipped": dict(skipped),
        "notes": [*applied.backend.notes, *notes, *label_notes, *result["notes"]],
        "backend": model.backend,
        "seed": model.settings.get("random_state"),
        "seconds": round(time.monotonic() - began, 2),
    }


def _outcomes(model: Any, batch: Corpus) -> Iterator[_Outcome]:
    if not (rows := labelled_rows(batch)):
        return iter(())
    data, labels = documents(batch, rows), labels_of(batch, rows)
    if model.kind != "router":
        return map(_Outcome, labels, model.assign(data).cluster.tolist())
    routing = model.route(data)
    return map(_Outcome, labels, map(str, routing.predicted), routing.review, model.seen(data).tolist())


def _score_topics(outcomes: Counter[_Outcome]) -> dict[str, Any]:
    from swarmtext.topics.scores import cluster_scores

    labels, clusters, *_ = zip(*outcomes, strict=True)
    codes, rows = np.unique(labels, return_inverse=True)[1], list(outcomes.values())
    scores = cluster_scores(np.repeat(codes, rows), np.repeat(clusters, rows))
    return {"documents": outcomes.total(), "scores": scores, "notes": []}


def _score_router(classes: set[str], outcomes: Counter[_Outcome]) -> dict[str, Any]:
    notes = []
    if unknown := Counter(outcome.label for outcome in outcomes.elements() if outcome.label not in classes):
        names = ", ".join(repr(label) for label, _ in unknown.most_common(_LABELS_NAMED))
        notes.append(
            f"Rows with a label that the model does not know count as wrong: {unknown.total():,}, such as {names}. "
            "If it was trained with --label-map, give the same map here."
        )
    fresh = Counter({outcome: rows for outcome, rows in outcomes.items() if not outcome.trained_on})
    if not fresh:
        notes.append(
            "The model was trained on every one of these rows, so the scores say nothing about new documents. "
            "Evaluate on other rows, or use the scores that train reported."
        )
    scored, trained_on, overall = fresh or outcomes, outcomes.total() - fresh.total(), _class_scores(outcomes, classes)
    scores = _class_scores(scored, classes)
    return {
        "documents": scored.total(),
        "trained_on": trained_on,
        "scored_on": "new rows" if fresh else "training rows",
        "scores": scores,
        "routed": _routed_scores(scored.elements()),
        "scores_with_trained_rows": {name: overall[name] for name in ("accuracy", "macro_f1")} if trained_on else None,
        "notes": notes + stray_notes(scores),
    }


def _class_scores(outcomes: Counter[_Outcome], classes: set[str]) -> dict[str, Any]:
    labels, predicted, *_ = zip(*outcomes, strict=True)
    return class_scores(labels, predicted, rows=list(outcomes.values()), learnt=classes)


def routed_scores(labels: Sequence[str], predicted: Sequence[str], reviews: Sequence[str]) -> dict[str, Any]:
    """The share of rows that no person is asked to review, and the share of those that are right."""
    return _routed_scores(map(_Outcome, labels, predicted, reviews))


def _routed_scores(outcomes: Iterable[_Outcome]) -> dict[str, Any]:
    tally = Counter("reviewed" if outcome.review else outcome.label == outcome.answer for outcome in outcomes)
    routed = tally[True] + tally[False]
    return {"coverage": routed / tally.total(), "precision": tally[True] / routed if routed else None}
