"""The `train` job: labelled files in, a tuned router and its report out."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.estimators.classifier import SwarmClassifier
from swarmtext.files.corpus import Corpus
from swarmtext.files.labels import label_key
from swarmtext.files.lists import read_label_map
from swarmtext.files.names import name_key, shorten
from swarmtext.files.result_folder import ResultTable
from swarmtext.files.writers.tables import shown_confidence
from swarmtext.jobs.corrections import LISTED_AS, merge_inputs
from swarmtext.jobs.latest_period import score_latest_period, split_by_date
from swarmtext.jobs.reading import (
    describe_input,
    documents,
    labelled_rows,
    labels_of,
    read_source,
    read_word_lists,
    source_dates,
)
from swarmtext.jobs.request import Destination, Source, WordLists
from swarmtext.jobs.run_folder import RunFolder, open_run
from swarmtext.jobs.topic_labels import topic_numbers
from swarmtext.report.page import router_report

_SUSPECT_COLUMNS = ("file", "row", "label", "suggested", "confidence", "text", LISTED_AS)


def train_router(
    source: Source, destination: Destination, lists: WordLists, *, group: str | None = None, **settings: Any
) -> dict[str, Any]:
    """`settings` are those of SwarmClassifier."""
    with open_run("train", destination, [*source.files, *lists.files]) as run:
        return _train_router(run, source, lists, group, settings)


def _train_router(
    run: RunFolder, source: Source, lists: WordLists, group: str | None, settings: dict[str, Any]
) -> dict[str, Any]:
    classifier = SwarmClassifier(**read_word_lists(lists), **settings)
    run.report("Reading")
    corpus = read_source(source, labels="required")
    merged, numbers = merge_inputs(corpus), topic_numbers(corpus, source)
    corpus.labels = merged.labels
    rows = labelled_rows(corpus)
    if not rows:
        raise InputError("No row has both a text and a label, so there is nothing to train on.")
    from_topics = sum(bool(numbers[merged.given_by.get(row, row)]) for row in rows)
    corpus.skipped |= merged.skipped
    if merged.copies:
        corpus.notes.append(f"Other copies of a corrected text took its new label too: {merged.copies:,}.")
    data, labels = documents(corpus, rows), labels_of(corpus, rows)
    if source.label_map:
        _check_map_applied(source.label_map, labels)
    groups = _groups(corpus, group, rows) if group else None
    dates = source_dates(source, corpus)
    period = split_by_date(dates, rows, groups) if dates else None

    with run.watching(classifier, data, labels, groups, dates) as watch:
        # With --date there are two searches, which share the time.
        halfway = (time.monotonic() + watch.deadline) / 2 if period and watch.deadline else watch.deadline
        classifier.fit(data, labels, groups=groups, watch=replace(watch, deadline=halfway))
        latest, latest_notes = score_latest_period(classifier, corpus, period, rows, watch) if period else (None, [])

        run.report("Writing")
        classifier.model_.label_map = read_label_map(source.label_map) if source.label_map else {}
        suspects = [
            suspect
            | _located(corpus, rows[suspect["row"]])
            | {"confidence": shown_confidence(suspect["confidence"]), LISTED_AS: suspect["label"]}
            for suspect in classifier.suspects_
        ]
        conflicts = [[rows[row] for row in conflict] for conflict in classifier.conflicts_]
        summary: dict[str, Any] = {"job": "train", **describe_input(source, corpus), **classifier.summary_}
        summary |= {
            "notes": [*corpus.notes, *summary["notes"], *latest_notes],
            "latest_period": latest,
            "suspects": len(suspects),
            "conflicts": len(conflicts),
            "scored_against": "labels",
        }
        summary = run.finish(_as_agreement(summary, from_topics) if from_topics else summary)
        tables: dict[str, ResultTable] = {
            "suspects.csv": (_SUSPECT_COLUMNS, ([suspect[name] for name in _SUSPECT_COLUMNS] for suspect in suspects)),
            "conflicts.csv": _conflict_table(corpus, conflicts),
        }
        run.write(classifier, corpus, summary, router_report(summary, classifier.history_, suspects), tables)
    return summary


def _check_map_applied(path: Path, labels: list[str]) -> None:
    label_map = read_label_map(path)
    if set(map(label_key, label_map.values())).isdisjoint(map(label_key, set(labels))):
        raise InputError(
            f"The label map {path} matches no label: it names {shorten(next(iter(label_map)))!r}, and the labels are "
            f"like {shorten(labels[0])!r}. Check --label, and that the map's first column holds the old labels."
        )


def _as_agreement(summary: dict[str, Any], from_topics: int) -> dict[str, Any]:
    """Topics are a guess, so repeating them well says nothing of being right. The threshold still marks rows."""
    note = (
        f"{from_topics:,} of the {summary['documents']:,} labels are topics from a cluster run, so these figures say "
        "how well the router repeats the topics, not how often it is right. No precision is promised. To measure that, "
        "run evaluate on rows that a person has labelled."
    )
    return summary | {
        "scored_against": "topics",
        "precision_target": None,
        "agreement_target": summary["precision_target"],
        "settings": summary["settings"] | {"precision": None, "agreement": summary["settings"]["precision"]},
        "notes": [note, *summary["notes"]],
    }


def _groups(corpus: Corpus, column: str, rows: list[int]) -> list[int]:
    """A number for each value. Rows with a blank value are unrelated, so each is a group of its own."""
    values, numbers = corpus.column(column), dict[str | int, int]()
    return [numbers.setdefault(name_key(values[row]) or row, len(numbers)) for row in rows]


def _located(corpus: Corpus, record: int) -> dict[str, Any]:
    file, row = corpus.origins[record]
    return {"file": file, "row": row, "text": corpus.texts[record]}


def _conflict_table(corpus: Corpus, conflicts: list[list[int]]) -> ResultTable:
    rows = []
    for number, records in enumerate(conflicts, start=1):
        for record, label in zip(records, labels_of(corpus, records), strict=True):
            place = _located(corpus, record)
            rows.append((number, place["file"], place["row"], label, place["text"], label))
    return ("conflict", "file", "row", "label", "text", LISTED_AS), rows
