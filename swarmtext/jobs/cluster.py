"""The `cluster` job: documents in, their topics and a report out."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from swarmtext.errors import InputError
from swarmtext.estimators.clusterer import SwarmClusterer
from swarmtext.files.corpus import Corpus
from swarmtext.files.names import added_columns
from swarmtext.files.result_folder import ResultTable
from swarmtext.jobs.brands import mirrored_columns, names_in_texts
from swarmtext.jobs.dates import month_range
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
from swarmtext.report.page import topics_report
from swarmtext.topics.scores import cluster_scores

_MOST_MONTHS = 240  # past this, a stray date such as 1900-01-01 would fill the chart with empty months


def find_topics(
    source: Source,
    destination: Destination,
    lists: WordLists,
    *,
    ignore_words_from: Sequence[str] = (),
    **settings: Any,
) -> dict[str, Any]:
    """`settings` are those of SwarmClusterer."""
    with open_run("cluster", destination, [*source.files, *lists.files]) as run:
        return _find_topics(run, source, lists, ignore_words_from, settings)


def _find_topics(
    run: RunFolder, source: Source, lists: WordLists, ignore_words_from: Sequence[str], settings: dict[str, Any]
) -> dict[str, Any]:
    words = read_word_lists(lists)
    run.report("Reading")
    corpus = read_source(source, labels="optional")
    if source.label_map and corpus.labels is None:
        raise InputError(
            "In cluster, --label-map renames the labels that score the topics, and this input has none. To name the "
            "topics, fill in names.csv after the run and give it to train as its --label-map."
        )
    dates = source_dates(source, corpus)
    for column in ignore_words_from:
        words["stop_words"] = [*words.get("stop_words", ()), *names_in_texts(corpus, column)]
    clusterer, data = SwarmClusterer(**words, **settings), documents(corpus)

    with run.watching(clusterer, data) as watch:
        clusters = clusterer.fit(data, watch=watch).labels_

        run.report("Writing")
        summary = {"job": "cluster", **describe_input(source, corpus), **clusterer.summary_}
        summary |= {
            "notes": [*corpus.notes, *summary["notes"]],
            "ignored_columns": list(ignore_words_from),
            "mirrors": mirrored_columns(corpus, clusters),
            "by_month": None,
        }
        if scored := labelled_rows(corpus):
            summary["scores"] = cluster_scores(labels_of(corpus, scored), clusters[scored])
        if dates:
            summary["by_month"] = by_month = topics_by_month(dates, clusters, summary["k"])
            if undated := int((clusters >= 0).sum() - np.sum(by_month["counts"])):
                summary["notes"].append(f"Documents with no date are left out of the topics by month: {undated:,}.")
        (summary["cluster_column"],) = added_columns(corpus.columns, ["cluster"])
        summary = run.finish(summary)
        texts = corpus.texts if corpus.counts is None else None
        page = topics_report(summary, clusterer.history_, texts, clusters, clusterer.map_)
        run.write(clusterer, corpus, summary, page, _tables(corpus, clusters, summary))
    return summary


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
            [(topic["cluster"], "", topic["size"], " ".join(topic["keywords"])) for topic in summary["clusters"]],
        ),
    }
