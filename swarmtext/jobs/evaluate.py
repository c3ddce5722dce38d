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
from swarmtext.jobs.models import Predictor, load_model
from swarmtext.jobs.reading import describe_input, documents_of, for_model, headline_scores, labelled_rows, labels_of
from swarmtext.jobs.rival import Pair, Rival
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
    other_answer: str = ""
    text: int = 0  # its fingerprint, where the two routers differ


def run_evaluate(
    model_path: Path, path: Path, reading: ReadOptions, backend: str, watch: Watch, other: Path | None = None
) -> dict[str, Any]:
    began, predictor = time.monotonic(), Predictor(load_model(model_path), backend)
    model, names = predictor.model, reading.label_file
    rival = Rival(other, model, backend, reading) if other else None
    reading = for_model(replace(reading, labels="required", label_map=label_map_of(reading)), model)
    batches = stream_corpus(path, reading)
    first = next(batches)
    against = "topics" if any(topic_numbers(first, names)) else "labels"
    if rival and against == "topics":
        raise InputError("These labels are topics, which cannot say which router is right. Compare on people's labels.")
    typed: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    as_typed: Counter[_Outcome] = Counter()
    notes, checked = [], _SUSPICIOUSLY_MANY_LABELS
    for batch in chain([first], batches):
        predictor.prepare_for(documents_of(batch))
        typed.update(batch.labels)
        if len(typed) > checked:  # a column of ids is refused now, not at the file's end
            find_classes(typed, first.label_columns, reading)
            checked = 2 * len(typed)
        as_typed.update(_outcomes(predictor, rival, batch))
        skipped.update(batch.skipped)
        notes += batch.notes
        watch.report("Scoring", as_typed.total())
    classes, _, label_notes = find_classes(typed, first.label_columns, reading)
    outcomes: Counter[_Outcome] = Counter()
    for outcome, rows in as_typed.items():
        if classes and (label := classes[outcome.label]):
            outcomes[outcome._replace(label=label)] += rows
        else:  # an empty list, or a path with no broadest level
            skipped["no label"] += rows
    if not outcomes:
        raise InputError("No row has both a text and a label, so there is nothing to score.")
    if isinstance(model, Router) and len(first.label_columns) < len(model.scheme.levels):
        _check_whole_paths(model, first.label_columns[0], {outcome.label for outcome in outcomes})
    result = _score_router(model, outcomes) if isinstance(model, Router) else _score_topics(outcomes)
    if rival:
        fresh = ((each, rows) for each, rows in outcomes.items() if not each.trained_on)
        result["against"] = rival.verdict(
            Pair(each.answer == each.label, each.other_answer == each.label, each.text, rows) for each, rows in fresh
        )
        result["model"] = str(model_path)
    return {"job": "evaluate", "kind": model.kind, **describe_input(first), **result} | {
        "scored_against": against,
        "skipped": dict(skipped),
        "notes": [*predictor.backend.notes, *notes, *label_notes, *result["notes"]],
        "backend": predictor.backend.name,
        "seed": model.settings.get("random_state"),
        "seconds": round(time.monotonic() - began, 2),
    }


def _outcomes(predictor: Predictor, rival: Rival | None, batch: Corpus) -> Iterator[_Outcome]:
    if not (rows := labelled_rows(batch)):
        return iter(())
    model, data, labels = predictor.model, documents_of(batch, rows), labels_of(batch, rows)
    if not isinstance(model, Router):
        return map(_Outcome, labels, model.assign(data, predictor.backend).cluster.tolist())
    routing = model.route(data, predictor.backend)
    answers, seen = list(map(str, routing.predicted)), model.seen(data)
    if rival is None:
        return map(_Outcome, labels, answers, routing.review, seen.tolist())
    others, other_seen = rival.answers(batch, rows)
    texts = data.fingerprints() * np.not_equal(answers, others)
    return map(_Outcome, labels, answers, routing.review, (seen | other_seen).tolist(), others, texts.tolist())


def _check_whole_paths(router: Router, column: str, labels: set[str]) -> None:
    """Against the broadest level alone, every longer answer would count as wrong."""
    if not (labels.issubset(router.classes) or any(router.scheme.split(label)[1:] for label in labels)):
        raise InputError(
            f"This router gives paths of '{router.scheme.join(router.scheme.levels)}', and the column '{column}' holds "
            "one level. Give --label for each level, or a column of whole paths."
        )


def _score_topics(outcomes: Counter[_Outcome]) -> dict[str, Any]:
    from swarmtext.topics.scores import cluster_scores

    labels, clusters, *_ = zip(*outcomes, strict=True)
    codes, rows = np.unique(labels, return_inverse=True)[1], list(outcomes.values())
    scores = cluster_scores(np.repeat(codes, rows), np.repeat(clusters, rows))
    return {"documents": outcomes.total(), "scores": scores, "notes": []}


def _score_router(router: Router, outcomes: Counter[_Outcome]) -> dict[str, Any]:
    classes, notes = set(map(str, router.classes)), []
    unknown, unknown_rows = Counter[str](), 0
    for outcome, rows in outcomes.items():
        if strange := [name for name in router.targets.classes_of(outcome.label) if name not in classes]:
            unknown.update(dict.fromkeys(strange, rows))
            unknown_rows += rows
    if unknown:
        names = ", ".join(repr(label) for label, _ in unknown.most_common(_LABELS_NAMED))
        notes.append(
            f"Rows with a label that the model does not know count as wrong: {unknown_rows:,}, such as {names}. "
            "If it was trained with --label-map, give the same map here."
        )
    fresh = Counter({outcome: rows for outcome, rows in outcomes.items() if not outcome.trained_on})
    if not fresh:
        notes.append(
            "The model was trained on every one of these rows, so the scores say nothing about new documents. "
            "Evaluate on other rows, or use the scores that train reported."
        )
    scored, trained_on = fresh or outcomes, outcomes.total() - fresh.total()
    scores, with_trained = _class_scores(scored, router), headline_scores(_class_scores(outcomes, router))
    del with_trained["accuracy_interval"]  # training rows say nothing of new ones
    return {
        "documents": scored.total(),
        "trained_on": trained_on,
        "scored_on": "new rows" if fresh else "training rows",
        "scores": scores,
        "routed": routed_scores(outcome[:3] for outcome in scored.elements()),
        "scores_with_trained_rows": with_trained if trained_on else None,
        "notes": notes + stray_notes(scores),
    }


def _class_scores(outcomes: Counter[_Outcome], router: Router) -> Scores:
    labels, predicted, *_ = zip(*outcomes, strict=True)
    return class_scores(
        labels, predicted, rows=list(outcomes.values()), learnt=set(map(str, router.classes)), scheme=router.scheme
    )
