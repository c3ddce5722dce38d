"""The `evaluate` job: a saved model's answers against the input's labels."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, find_classes, label_map_of, stream_corpus
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.models import Predictor
from swarmtext.jobs.reading import describe_input, documents_of, for_model, labelled_rows, labels_of
from swarmtext.jobs.topic_labels import topic_numbers
from swarmtext.routing.metrics import Scores, class_scores, routed_scores, stray_notes
from swarmtext.routing.model import Router

_LABELS_NAMED = 5
_SUSPICIOUSLY_MANY_LABELS = 1000


class _Outcome(NamedTuple):
    """Rows are only counted by their outcome, so that memory does not grow with the file."""

    label: str
    answer: str | int
    review: str = ""
    trained_on: bool = False


def run_evaluate(model_path: Path, path: Path, reading: ReadOptions, backend: str, watch: Watch) -> dict[str, Any]:
    began, predictor = time.monotonic(), Predictor(model_path, backend)
    model, names = predictor.model, reading.label_file
    reading = for_model(replace(reading, labels="required", label_map=label_map_of(reading)), model)
    batches = stream_corpus(path, reading)
    first = next(batches)
    against = "topics" if any(topic_numbers(first, names)) else "labels"
    typed: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    as_typed: Counter[_Outcome] = Counter()
    notes = []
    for batch in chain([first], batches):
        predictor.prepare_for(documents_of(batch))
        typed.update(batch.labels)
        if len(typed) > _SUSPICIOUSLY_MANY_LABELS:  # a column of ids is refused now, not at the file's end
            find_classes(typed, str(first.label_column), reading)
        as_typed.update(_outcomes(predictor, batch))
        skipped.update(batch.skipped)
        notes += batch.notes
        watch.report("Scoring", as_typed.total())
    classes, label_notes = find_classes(typed, str(first.label_column), reading)
    if not (as_typed and classes):
        raise InputError("No row has both a text and a label, so there is nothing to score.")
    outcomes: Counter[_Outcome] = Counter()
    for outcome, rows in as_typed.items():
        outcomes[outcome._replace(label=classes[outcome.label])] += rows
    result = (
        _score_router(set(map(str, model.classes)), outcomes) if isinstance(model, Router) else _score_topics(outcomes)
    )
    return {"job": "evaluate", "kind": model.kind, **describe_input(first), **result} | {
        "scored_against": against,
        "skipped": dict(skipped),
        "notes": [*predictor.backend.notes, *notes, *label_notes, *result["notes"]],
        "backend": predictor.backend.name,
        "seed": model.settings.get("random_state"),
        "seconds": round(time.monotonic() - began, 2),
    }


def _outcomes(predictor: Predictor, batch: Corpus) -> Iterator[_Outcome]:
    if not (rows := labelled_rows(batch)):
        return iter(())
    model, data, labels = predictor.model, documents_of(batch, rows), labels_of(batch, rows)
    if not isinstance(model, Router):
        return map(_Outcome, labels, model.assign(data, predictor.backend).cluster.tolist())
    routing = model.route(data, predictor.backend)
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
    with_trained = {"accuracy": overall["accuracy"], "macro_f1": overall["macro_f1"]}
    return {
        "documents": scored.total(),
        "trained_on": trained_on,
        "scored_on": "new rows" if fresh else "training rows",
        "scores": scores,
        "routed": routed_scores(outcome[:3] for outcome in scored.elements()),
        "scores_with_trained_rows": with_trained if trained_on else None,
        "notes": notes + stray_notes(scores),
    }


def _class_scores(outcomes: Counter[_Outcome], classes: set[str]) -> Scores:
    labels, predicted, *_ = zip(*outcomes, strict=True)
    return class_scores(labels, predicted, rows=list(outcomes.values()), learnt=classes)
