"""Turns a request's files into what the estimators and the models take."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from datetime import date
from typing import Any, Literal

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, ReadOptions, find_classes, read_corpus, stream_corpus
from swarmtext.files.lists import read_word_list
from swarmtext.files.table import is_blank
from swarmtext.jobs.dates import read_dates
from swarmtext.jobs.request import Source, WordLists
from swarmtext.text.documents import TermCounts


def read_source(source: Source, labels: Literal["required", "optional"], model: Any = None) -> Corpus:
    return read_corpus(source.paths, **_reader_options(source, labels, model))


def stream_source(
    source: Source, model: Any, labels: Literal["required", "ignored"] = "ignored", typed: bool = False
) -> Iterator[Corpus]:
    (path,) = source.paths
    return stream_corpus(path, **_reader_options(source, labels, model) | {"typed": typed})


def streamed_classes(source: Source, model: Any, column: str, typed: Counter[str]) -> tuple[dict[str, str], list[str]]:
    """The class of each label that `stream_source` gave, and notes on them."""
    classes, notes = find_classes(typed, column, _reader_options(source, "required", model))
    return classes or {}, notes


def _reader_options(source: Source, labels: Literal["required", "optional", "ignored"], model: Any) -> ReadOptions:
    router = model if model and model.kind == "router" else None
    return ReadOptions(
        text=source.text,
        label=source.label,
        labels=labels,
        sheet=source.sheet,
        encoding=source.encoding,
        label_map=source.label_map or (router.label_map if router else None),
        usual_text=model.text_columns if model else (),
        usual_label=model.label_column if model else None,
        classes=[str(name) for name in router.classes] if router else (),
    )


def read_word_lists(lists: WordLists) -> dict[str, Any]:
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
        counts = TermCounts(corpus.counts, corpus.terms or [])
        return counts if rows is None else counts[np.asarray(rows, dtype=int)]
    return corpus.texts if rows is None else [corpus.texts[row] for row in rows]


def labelled_rows(corpus: Corpus) -> list[int]:
    """The records that have both a text and a label."""
    labels = corpus.labels
    return [row for row, has_text in enumerate(corpus.has_text()) if has_text and labels and not is_blank(labels[row])]


def labels_of(corpus: Corpus, rows: Sequence[int]) -> list[str]:
    return [corpus.labels[row] for row in rows] if corpus.labels else []


def describe_input(source: Source, corpus: Corpus) -> dict[str, Any]:
    return {
        "inputs": [path.name or path.resolve().name for path in source.paths],
        "text_columns": list(corpus.text_columns),
        "label_column": corpus.label_column,
        "skipped": dict(corpus.skipped),
    }
