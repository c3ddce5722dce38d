"""The `cluster` job: documents in, their topics and a report out."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, read_inputs
from swarmtext.files.guard import NAMES_NAME
from swarmtext.files.names import added_columns
from swarmtext.files.options import ReadOptions
from swarmtext.files.result_folder import ResultTable
from swarmtext.jobs.answers import topic_fields
from swarmtext.jobs.brands import mirrored_columns, names_in_texts
from swarmtext.jobs.dates import as_written, corpus_dates, since_date
from swarmtext.jobs.earlier_run import carried_names, load_earlier
from swarmtext.jobs.incidents import incident_cells, incidents_table
from swarmtext.jobs.periods import Dates, leave_out_before, recent_changes, topics_over_time
from swarmtext.jobs.reading import WordLists, describe_input, documents_of, labelled_rows, labels_of, one_class_a_row
from swarmtext.jobs.run_folder import Destination, open_run
from swarmtext.jobs.topic_names import names_table
from swarmtext.messages import translatable
from swarmtext.report.topics_page import ClusteredRows, topics_report
from swarmtext.topics.recipe import TopicFit, fit_topics
from swarmtext.topics.reporters import Reporters
from swarmtext.topics.scores import cluster_scores
from swarmtext.topics.settings import TopicOptions, topic_settings


def run_cluster(
    path: Path,
    reading: ReadOptions,
    destination: Destination,
    options: TopicOptions,
    lists: WordLists,
    date_column: str | None = None,
    date_format: str | None = None,
    ignore_words_from: Sequence[str] = (),
    *,
    since: str | None = None,
    from_run: Path | None = None,
    group: str | None = None,
) -> dict[str, Any]:
    recipe: Callable[..., TopicFit] = fit_topics
    if from_run is not None:
        from swarmtext.topics.continuation import continue_topics

        recipe = partial(continue_topics, earlier := load_earlier(from_run))
        destination = replace(destination, carried=carried_names(earlier, from_run, destination.folder))
        reading = replace(reading, usual_text=earlier.text_columns)
    with open_run("cluster", destination, [path, reading.label_file, *vars(lists).values()]) as run:
        words, first_day = lists.read(), None if since is None else since_date(since, date_column, date_format)
        destination.watch.report("Reading")
        corpus = read_inputs([path], one_class_a_row(reading))
        if reading.label_map and corpus.labels is None:
            raise InputError(
                "In cluster, --label-map renames the labels that score the topics, and this input has none. To name "
                "the topics, fill in names.csv after the run."
            )
        dates = corpus_dates(corpus, date_column, date_format)
        reporters = Reporters(corpus.column(group) if group else None, dates)
        for column in ignore_words_from:
            words["stop_words"] = [*words.get("stop_words", ()), *names_in_texts(corpus, column)]
        left_out = leave_out_before(first_day, corpus, dates) if first_day and dates else {}
        settings, documents = topic_settings(replace(options, **words)), documents_of(corpus)

        with run.watching(settings, documents) as watch:
            fit = recipe(documents, settings, watch, reporters)
            watch.report("Writing")
            given = {"since": first_day and str(first_day), "from": from_run and str(from_run)}
            summary = run.finish(_summary(corpus, fit, dates, ignore_words_from) | given)
            clusters, numbers = fit.assignment.cluster, corpus.inputs[0].row_numbers
            rows = ClusteredRows(corpus.texts, numbers, as_written(dates), clusters, fit.assignment.counted >= 0)
            page = topics_report(summary | {"boilerplate": fit.boilerplate}, fit.search.history, rows, fit.map)
            run.write(fit.model, fit.search.history, summary, page, _tables(corpus, fit, left_out))
        return summary


def _summary(corpus: Corpus, fit: TopicFit, dates: Dates | None, ignored: Sequence[str]) -> dict[str, Any]:
    clusters, notes = fit.assignment.cluster, [*corpus.notes, *fit.summary.notes]
    summary = {"job": "cluster", **describe_input(corpus), **vars(fit.summary), "notes": notes}
    summary |= {"ignored_columns": list(ignored), "mirrors": mirrored_columns(corpus, clusters)}
    summary |= {"by_period": None, "by_month": None, "recent": None}
    if scored := labelled_rows(corpus):
        summary["scores"] = cluster_scores(labels_of(corpus, scored), clusters[scored])
    if dates:
        counted = fit.assignment.counted
        summary |= topics_over_time(dates, counted, fit.summary.k)
        if not fit.summary.new_documents:
            summary["recent"] = recent_changes(summary["by_period"], fit.model.names)
        if undated := int((counted >= 0).sum() - np.sum(summary["by_period"]["counts"])):
            notes.append(
                translatable("Documents with no date are left out of the topics over time: {count:,}.", count=undated)
            )
    return summary | {"cluster_column": added_columns(corpus.columns, ["cluster"])[0]}


def _tables(corpus: Corpus, fit: TopicFit, left_out: dict[int, str]) -> dict[str, ResultTable]:
    added = topic_fields(fit.assignment)
    added["review"] = [left_out.get(row, reason) for row, reason in enumerate(added["review"])]
    added["incident"] = incident_cells(fit.summary.incidents, len(corpus.rows))
    rows = ([*row, *cells] for row, *cells in zip(corpus.rows, *added.values(), strict=True))
    return {
        "clusters.csv": ([*corpus.columns, *added_columns(corpus.columns, added)], rows),
        NAMES_NAME: names_table(fit.model, fit.summary.clusters),
        "incidents.csv": incidents_table(fit.summary.incidents, corpus),
    }
