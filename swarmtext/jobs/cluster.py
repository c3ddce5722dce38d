"""The `cluster` job: documents in, their topics and a report out."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, read_inputs
from swarmtext.files.names import added_columns
from swarmtext.files.options import ReadOptions
from swarmtext.files.result_folder import ResultTable
from swarmtext.jobs.brands import mirrored_columns, names_in_texts
from swarmtext.jobs.dates import corpus_dates, month_range
from swarmtext.jobs.reading import WordLists, describe_input, documents_of, labelled_rows, labels_of, one_class_a_row
from swarmtext.jobs.run_folder import Destination, open_run
from swarmtext.report.page import topics_report
from swarmtext.text.markup import WithoutHtml
from swarmtext.topics.recipe import TopicFit, fit_topics
from swarmtext.topics.scores import cluster_scores
from swarmtext.topics.settings import TopicOptions, topic_settings

_MOST_MONTHS = 240  # past this, a stray date such as 1900-01-01 would fill the chart with empty months


def run_cluster(
    path: Path,
    reading: ReadOptions,
    destination: Destination,
    options: TopicOptions,
    lists: WordLists,
    date_column: str | None = None,
    date_format: str | None = None,
    ignore_words_from: Sequence[str] = (),
) -> dict[str, Any]:
    with open_run("cluster", destination, [path, reading.label_file, *vars(lists).values()]) as run:
        words = lists.read()
        destination.watch.report("Reading")
        corpus = read_inputs([path], one_class_a_row(reading))
        if reading.label_map and corpus.labels is None:
            raise InputError(
                "In cluster, --label-map renames the labels that score the topics, and this input has none. To name "
                "the topics, fill in names.csv after the run and give it to train as its --label-map."
            )
        dates = corpus_dates(corpus, date_column, date_format)
        for column in ignore_words_from:
            words["stop_words"] = [*words.get("stop_words", ()), *names_in_texts(corpus, column)]
        settings, documents = topic_settings(replace(options, **words)), documents_of(corpus)

        with run.watching(settings, documents) as watch:
            fit = fit_topics(documents, settings, watch)
            watch.report("Writing")
            summary = run.finish(_summary(corpus, fit, dates, ignore_words_from))
            texts = None if documents.are_counts else WithoutHtml(corpus.texts) if options.clean else corpus.texts
            page = topics_report(
                summary | {"boilerplate": fit.boilerplate}, fit.search.history, texts, fit.labels, fit.map
            )
            run.write(fit.model, fit.search.history, summary, page, _tables(corpus, fit.labels, summary))
        return summary


def _summary(corpus: Corpus, fit: TopicFit, dates: list[date | None] | None, ignored: Sequence[str]) -> dict[str, Any]:
    clusters, notes = fit.labels, [*corpus.notes, *fit.summary.notes]
    summary = {"job": "cluster", **describe_input(corpus), **vars(fit.summary), "notes": notes}
    summary |= {"ignored_columns": list(ignored), "mirrors": mirrored_columns(corpus, clusters), "by_month": None}
    if scored := labelled_rows(corpus):
        summary["scores"] = cluster_scores(labels_of(corpus, scored), clusters[scored])
    if dates:
        summary["by_month"] = by_month = topics_by_month(dates, clusters, fit.summary.k)
        if undated := int((clusters >= 0).sum() - np.sum(by_month["counts"])):
            notes.append(f"Documents with no date are left out of the topics by month: {undated:,}.")
    return summary | {"cluster_column": added_columns(corpus.columns, ["cluster"])[0]}


def topics_by_month(dates: Sequence[date | None], clusters: np.ndarray, k: int) -> dict[str, Any]:
    dated = [(day, cluster) for day, cluster in zip(dates, clusters.tolist(), strict=True) if day and cluster >= 0]
    days = {day: day.isoformat()[:7] for day, _ in dated}
    months = month_range(min(days), max(days)) if days else []
    if len(months) > _MOST_MONTHS:
        months = sorted(set(days.values()))
    counts = {month: [0] * k for month in months}
    for day, cluster in dated:
        counts[days[day]][cluster] += 1
    return {"months": months, "counts": list(counts.values())}


def _tables(corpus: Corpus, clusters: np.ndarray, summary: dict[str, Any]) -> dict[str, ResultTable]:
    records = zip(corpus.rows, clusters.tolist(), strict=True)
    return {
        "clusters.csv": (
            [*corpus.columns, summary["cluster_column"]],
            ([*row, cluster if cluster >= 0 else None] for row, cluster in records),
        ),
        # A label map for the analyst to fill in.
        # It has no commas in its cells, so that it survives being saved with semicolons.
        "names.csv": (
            ("cluster", "name", "size", "keywords"),
            [(topic["cluster"], "", topic["size"], " / ".join(topic["keywords"])) for topic in summary["clusters"]],
        ),
    }
