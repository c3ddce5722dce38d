"""The `train` job: labelled files in, a tuned router and its report out."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.columns import is_sheet_of_suggestions
from swarmtext.files.corpus import Corpus, label_map_of
from swarmtext.files.label_scheme import LabelScheme
from swarmtext.files.labels import label_key
from swarmtext.files.names import group_numbers, shorten
from swarmtext.files.options import ReadOptions
from swarmtext.files.result_folder import ResultTable
from swarmtext.jobs.answers import shown_confidence
from swarmtext.jobs.corrections import LISTED_AS
from swarmtext.jobs.dates import as_written, corpus_dates
from swarmtext.jobs.labelled_input import read_labelled
from swarmtext.jobs.latest_period import score_latest_period, split_by_date
from swarmtext.jobs.reading import WordLists, describe_input, documents_of, labels_of
from swarmtext.jobs.run_folder import Destination, open_run
from swarmtext.messages import translatable
from swarmtext.report.router_page import LabelledRows, router_report
from swarmtext.routing.preparation import document_labels, group_pairs
from swarmtext.routing.recipe import RouterFit, fit_router
from swarmtext.routing.settings import RouterOptions, router_settings

_SUSPECT_COLUMNS = ("file", "row", "label", "suggested", "confidence", "text", LISTED_AS)
_CONFLICT_COLUMNS = ("conflict", "file", "row", "label", "text", LISTED_AS)
_CHOSEN_ALONE = translatable(
    "Rows from suggest or label are harder than most, and too few others took part to allow for that. "
    "So the scores understate the router. Give the file that they came from first, if you have not."
)


def run_train(
    paths: Sequence[Path],
    reading: ReadOptions,
    destination: Destination,
    options: RouterOptions,
    lists: WordLists,
    date_column: str | None = None,
    date_format: str | None = None,
    group: str | None = None,
) -> dict[str, Any]:
    with open_run("train", destination, [*paths, reading.label_file, *vars(lists).values()]) as run:
        settings = router_settings(replace(options, **lists.read()))
        destination.watch.report("Reading")
        given, label_map = read_labelled(paths, replace(reading, labels="required")), label_map_of(reading)
        corpus, (rows, unlabelled, label_notes) = given.corpus, given.for_training()
        names, from_topics = labels_of(corpus, rows), len(set(rows).intersection(given.by_topic))
        if reading.label_file:
            _check_map_applied(reading.label_file, label_map, corpus.labels or [], corpus.scheme)
        documents = documents_of(corpus, rows + unlabelled)
        groups = _groups(corpus, group, rows) if group else None
        dates = corpus_dates(corpus, date_column, date_format)
        period = split_by_date(dates, rows, groups, unlabelled) if dates else None

        with run.watching(settings, documents, names, corpus.scheme, groups, dates) as watch:
            # With --date there are two searches, which share the time.
            halfway = (time.monotonic() + watch.deadline) / 2 if period and watch.deadline else watch.deadline
            labels = document_labels(documents, names + [""] * len(unlabelled), corpus.scheme)
            grouped = group_pairs(groups, len(rows))
            fit = fit_router(documents, labels, grouped, settings, replace(watch, deadline=halfway))
            copies, weights = (dict(zip(rows, each.tolist(), strict=False)) for each in (fit.copies, fit.stands_for))
            latest, latest_notes = (
                score_latest_period(corpus, period, copies, weights, settings, watch) if period else (None, [])
            )

            watch.report("Writing")
            are_chosen = [is_sheet_of_suggestions(each.columns) for each in corpus.inputs]
            if fit.summary.unlabelled:
                corpus.skipped.pop("no label", None)
            elif not from_topics and (are_chosen[0] or (any(are_chosen) and unlabelled)):
                label_notes.append(_CHOSEN_ALONE)
            summary = {"job": "train", **describe_input(corpus), **vars(fit.summary)} | {
                "notes": [*corpus.notes, *label_notes, *fit.summary.notes, *latest_notes],
                "latest_period": latest,
                "suspects": len(fit.suspects),
                "conflicts": len(fit.conflicts),
                "scored_against": "labels",
            }
            summary = run.finish(_as_agreement(summary, from_topics) if from_topics else summary)
            suspects = [_listed(corpus, rows[suspect["row"]], suspect) for suspect in fit.suspects]
            conflicts = [
                _listed(corpus, rows[row], {"conflict": number, "label": names[row]})
                for number, conflict in enumerate(fit.conflicts, start=1)
                for row in conflict
            ]
            tables = {
                "suspects.csv": _table(_SUSPECT_COLUMNS, suspects),
                "conflicts.csv": _table(_CONFLICT_COLUMNS, conflicts),
            }
            shown, doubted = _shown_rows(corpus, rows, dates, fit), [suspect["row"] for suspect in fit.suspects]
            page = router_report(summary | {"boilerplate": fit.boilerplate}, fit.search.history, shown, doubted)
            run.write(replace(fit.model, label_map=label_map), fit.search.history, summary, page, tables)
        return summary


def _check_map_applied(path: Path, label_map: dict[str, str], labels: list[str], scheme: LabelScheme) -> None:
    new, found = (
        {label_key(part) for label in set(names) for part in scheme.split(label)}
        for names in (label_map.values(), labels)
    )
    if new.isdisjoint(found):
        raise InputError(
            f"The label map {path} matches no label: it names {shorten(next(iter(label_map)))!r}, and the labels are "
            f"like {shorten(max(labels))!r}. Check --label, and that the map's first column holds the old labels."
        )


def _as_agreement(summary: dict[str, Any], from_topics: int) -> dict[str, Any]:
    """Topics are a guess, so repeating them well says nothing of being right. The threshold still marks rows."""
    note = translatable(
        "{count:,} of the {total:,} labels are topics from a cluster run, so these figures say how well the "
        "router repeats the topics, not how often it is right. No precision is promised. To measure that, "
        "run evaluate on rows that a person has labelled.",
        count=from_topics,
        total=summary["documents"],
    )
    return summary | {
        "scored_against": "topics",
        "precision_target": None,
        "agreement_target": summary["precision_target"],
        "settings": summary["settings"] | {"precision": None, "agreement": summary["settings"]["precision"]},
        "notes": [note, *summary["notes"]],
    }


def _groups(corpus: Corpus, column: str, rows: list[int]) -> list[int]:
    values = corpus.column(column)
    return group_numbers(values[row] for row in rows)


def _shown_rows(corpus: Corpus, rows: list[int], dates: Sequence[date | None] | None, fit: RouterFit) -> LabelledRows:
    files, numbers = zip(*(corpus.origins[row] for row in rows), strict=True)
    days, texts = as_written(dates and [dates[row] for row in rows]), [corpus.texts[row] for row in rows]
    answers = list(map(str, fit.held_out.predicted)), list(map(shown_confidence, fit.held_out.confidence.tolist()))
    return LabelledRows(texts, files, numbers, days, labels_of(corpus, rows), *answers)


def _listed(corpus: Corpus, record: int, finding: Mapping[str, Any]) -> dict[str, Any]:
    file, row = corpus.origins[record]
    shown = {LISTED_AS: finding["label"], "confidence": shown_confidence(finding.get("confidence"))}
    return {**finding, "file": file, "row": row, "text": corpus.texts[record], **shown}


def _table(columns: Sequence[str], records: list[dict[str, Any]]) -> ResultTable:
    return columns, ([record[name] for name in columns] for record in records)
