"""Turns a command's files into what the recipes and the models take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from swarmtext.files.corpus import Corpus
from swarmtext.files.lists import read_word_list
from swarmtext.files.options import ReadOptions
from swarmtext.files.table import is_blank
from swarmtext.jobs.models import Model
from swarmtext.routing.model import Router
from swarmtext.text.documents import Documents, TermCounts, Texts


@dataclass(frozen=True)
class WordLists:
    dictionary_file: Path | None = None
    stop_words_file: Path | None = None

    def read(self) -> dict[str, Any]:
        """The options `dictionary` and `stop_words`, where given."""
        return {name.removesuffix("_file"): read_word_list(path) for name, path in vars(self).items() if path}


def for_model(options: ReadOptions, model: Model) -> ReadOptions:
    """Adds what the model remembers of its own input."""
    options = replace(options, usual_text=model.text_columns, usual_label=model.label_column)
    if isinstance(model, Router):
        return replace(options, label_map=options.label_map or model.label_map, classes=list(map(str, model.classes)))
    return options


def documents_of(corpus: Corpus, rows: Sequence[int] | None = None) -> Documents:
    """The records' texts or, from an ARFF file, their term counts."""
    documents = Texts(corpus.texts) if corpus.counts is None else TermCounts(corpus.counts, corpus.terms or [])
    return documents if rows is None else documents.take(rows)


def labelled_rows(corpus: Corpus) -> list[int]:
    """The records that have both a text and a label."""
    labels = corpus.labels
    return [row for row, has_text in enumerate(corpus.has_text()) if has_text and labels and not is_blank(labels[row])]


def labels_of(corpus: Corpus, rows: Sequence[int]) -> list[str]:
    return [corpus.labels[row] for row in rows] if corpus.labels else []


def describe_input(corpus: Corpus) -> dict[str, Any]:
    return {
        "inputs": [given.path.name or given.path.resolve().name for given in corpus.inputs],
        "text_columns": list(corpus.text_columns),
        "label_column": corpus.label_column,
        "skipped": dict(corpus.skipped),
    }
