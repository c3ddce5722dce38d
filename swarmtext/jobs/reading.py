"""Turns a request's files into what the estimators and the models take."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import date
from typing import Any

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, read_corpus, stream_corpus
from swarmtext.files.lists import read_label_map, read_word_list
from swarmtext.jobs.dates import read_dates
from swarmtext.jobs.request import Source, WordLists
from swarmtext.models.inputs import TermCounts


def read_source(source: Source, labels: str, model: Any = None) -> Corpus:
    return read_corpus(list(source.paths), labels=labels, **_reader_options(source, model))


def stream_source(source: Source, model: Any) -> Iterator[Corpus]:
    (path,) = source.paths
    return stream_corpus(path, labels="ignored", **_reader_options(source, model))


def _reader_options(source: Source, model: Any) -> dict[str, Any]:
    return {
        "text": tuple(source.text),
        "label": source.label,
        "usual_text": tuple(model.text_columns) if model else (),
        "usual_label": model.label_column if model else None,
        "sheet": source.sheet,
        "encoding": source.encoding,
        "label_map": read_label_map(source.label_map) if source.label_map else None,
    }


def read_word_lists(lists: WordLists) -> dict[str, list[str]]:
    """The estimators' `dictionary` and `stop_words`, where given."""
    return {name: read_word_list(path) for name, path in asdict(lists).items() if path}


def source_dates(source: Source, corpus: Corpus) -> list[date | None] | None:
    if source.date is None:
        if source.date_format:
            raise InputError("--date-format needs --date COLUMN.")
        return None
    return read_dates(corpus.column(source.date), source.date, source.date_format)


def documents(corpus: Corpus, rows: Sequence[int] | None = None) -> Any:
    """The records' texts or, from an ARFF file, their term counts."""
    if corpus.counts is not None:
        counts = TermCounts(corpus.counts, corpus.terms)
        return counts if rows is None else counts[np.asarray(rows, dtype=int)]
    return corpus.texts if rows is None else [corpus.texts[row] for row in rows]


def usable_rows(corpus: Corpus, labelled: bool) -> tuple[list[int], dict[str, int]]:
    """The records that have text, and a label if one is needed; and a count of the others by reason."""
    rows = [row for row in range(len(corpus.rows)) if corpus.counts is not None or corpus.texts[row]]
    skipped = {"no text": len(corpus.rows) - len(rows)}
    if labelled:
        with_text, rows = len(rows), [row for row in rows if corpus.labels and corpus.labels[row]]
        skipped["no label"] = with_text - len(rows)
    return rows, {reason: count for reason, count in (corpus.skipped | skipped).items() if count}


def describe_input(source: Source, corpus: Corpus) -> dict[str, Any]:
    return {
        "inputs": [path.name or path.resolve().name for path in source.paths],
        "text_columns": list(corpus.text_columns),
        "label_column": corpus.label_column,
    }
