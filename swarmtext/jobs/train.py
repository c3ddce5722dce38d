"""The `train` job: labelled files in, a tuned router and its report out."""

import time
from dataclasses import replace
from typing import Any

from swarmtext.errors import InputError
from swarmtext.estimators.classifier import SwarmClassifier
from swarmtext.files.corpus import Corpus
from swarmtext.jobs.latest_period import score_latest_period, split_by_date
from swarmtext.jobs.reading import describe_input, documents, read_source, read_word_lists, source_dates, usable_rows
from swarmtext.jobs.request import Destination, Source, WordLists
from swarmtext.jobs.run_folder import RunFolder, Table
from swarmtext.report.page import router_report

_SUSPECT_COLUMNS = ("file", "row", "label", "suggested", "confidence", "text")


def train_router(
    source: Source, destination: Destination, lists: WordLists, *, group: str | None = None, **settings: Any
) -> dict[str, Any]:
    """`settings` are those of SwarmClassifier."""
    run = RunFolder(destination, [*source.paths, source.label_map])
    classifier = SwarmClassifier(**read_word_lists(lists), **settings)
    run.report("Reading")
    corpus = read_source(source, labels="required")
    rows, skipped = usable_rows(corpus, labelled=True)
    if not rows:
        raise InputError("No row has both a text and a label, so there is nothing to train on.")
    data, labels = documents(corpus, rows), [corpus.labels[row] for row in rows]
    groups = _groups(corpus, group, rows) if group else None
    dates = source_dates(source, corpus)
    period = split_by_date(dates, rows, groups) if dates else None

    with run.watching(classifier, data, labels, groups, dates) as watch:
        # With --date there are two searches, which share the time.
        halfway = (time.monotonic() + watch.deadline) / 2 if period and watch.deadline else watch.deadline
        classifier.fit(data, labels, groups=groups, watch=replace(watch, deadline=halfway))
        latest, latest_notes = score_latest_period(classifier, corpus, period, watch) if period else (None, [])

        run.report("Writing")
        suspects = [suspect | _located(corpus, rows[suspect["row"]]) for suspect in classifier.suspects_]
        conflicts = [[rows[row] for row in conflict] for conflict in classifier.conflicts_]
        summary = run.finish(
            {"job": "train", **describe_input(source, corpus), **classifier.summary_}
            | {
                "skipped": skipped,
                "notes": [*corpus.notes, *classifier.summary_["notes"], *latest_notes],
                "latest_period": latest,
                "suspects": len(suspects),
                "conflicts": len(conflicts),
            }
        )
        tables: dict[str, Table] = {
            "suspects.csv": (_SUSPECT_COLUMNS, ([suspect[name] for name in _SUSPECT_COLUMNS] for suspect in suspects)),
            "conflicts.csv": _conflict_table(corpus, conflicts),
        }
        run.write(classifier, corpus, summary, router_report(summary, classifier.history_, suspects), tables)
    return summary


def _groups(corpus: Corpus, column: str, rows: list[int]) -> list[int]:
    """A number for each value. Rows with a blank value are unrelated, so each is a group of its own."""
    values, numbers = corpus.column(column), dict[str | int, int]()
    return [numbers.setdefault(values[row].strip().casefold() or row, len(numbers)) for row in rows]


def _located(corpus: Corpus, record: int) -> dict[str, Any]:
    file, row = corpus.origins[record]
    return {"file": file, "row": row, "text": corpus.texts[record] if corpus.counts is None else ""}


def _conflict_table(corpus: Corpus, conflicts: list[list[int]]) -> Table:
    rows = []
    for number, records in enumerate(conflicts, start=1):
        for record in records:
            place = _located(corpus, record)
            rows.append((number, place["file"], place["row"], corpus.labels[record], place["text"]))
    return ("conflict", "file", "row", "label", "text"), rows
