"""Turns a command's files into what the recipes and the models take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.files.label_scheme import LEVEL_JOINER, LabelScheme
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
    options, column = replace(options, usual_text=model.text_columns), model.label_column
    if not isinstance(model, Router):
        return one_class_a_row(replace(options, usual_label=column.split(LEVEL_JOINER) if column else ()))
    levels = model.scheme.levels
    if len(options.label) not in (0, 1, len(levels)):
        has = f"the levels '{LEVEL_JOINER.join(levels)}'" if levels else "no levels"
        raise InputError(f"--label is given {len(options.label)} times, but this router has {has}.")
    return replace(
        options,
        usual_label=levels or ([column] if column else ()),
        label_map=options.label_map or model.label_map,
        classes=list(map(str, model.classes)),
        scheme=model.scheme,
    )


def one_class_a_row(options: ReadOptions) -> ReadOptions:
    """For scores that compare whole labels. A path can count as a class, but nearly every set is its own."""
    return replace(options, scheme=LabelScheme())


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


def headline_scores(scores: Mapping[str, Any]) -> dict[str, Any]:
    names = "accuracy", "accuracy_interval", "macro_f1", "micro_f1", "levels"
    return {name: scores[name] for name in names if name in scores}


def describe_input(corpus: Corpus) -> dict[str, Any]:
    return {
        "inputs": [given.path.name or given.path.resolve().name for given in corpus.inputs],
        "text_columns": list(corpus.text_columns),
        "label_column": corpus.label_column,
        "skipped": dict(corpus.skipped),
    }
