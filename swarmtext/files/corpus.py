"""Reads any input as a corpus: every record as typed, with its text and its class."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import compress
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from swarmtext.errors import InputError, check_choice
from swarmtext.files import limits
from swarmtext.files.cells import content
from swarmtext.files.columns import (
    SAMPLE_ROWS,
    beside_topics,
    choose_label,
    choose_text,
    is_sheet_of_suggestions,
    missing_column,
    no_labels,
    router_answers,
    topic_answers,
)
from swarmtext.files.label_scheme import LEVEL_JOINER, LabelScheme
from swarmtext.files.labels import Classes, label_key, typed_path
from swarmtext.files.lists import read_label_map
from swarmtext.files.names import find_name
from swarmtext.files.options import ReadOptions
from swarmtext.files.readers.batches import all_rows, batches
from swarmtext.files.readers.formats import open_table
from swarmtext.files.table import Row, Table, is_blank
from swarmtext.messages import translatable

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix


class Input(NamedTuple):
    path: Path
    name: str
    columns: list[str]
    label_columns: list[str]
    row_numbers: Sequence[int]
    joins_labels: bool
    outranking: str | None = None  # the column whose filled cells took the place of topics
    has_header: bool = True


@dataclass
class Corpus:
    """`rows`, `texts`, `labels` and `counts` have one entry a record, in the input's order."""

    columns: list[str]
    rows: list[Row]
    texts: list[str]  # "" for a record with no text, and for every record of term counts
    labels: list[str] | None  # "" for a record with no label; `scheme` splits a set or a path
    text_columns: list[str]
    label_columns: list[str]  # one, or one for each level
    name: str = "The input"
    inputs: list[Input] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    skipped: dict[str, int] = field(default_factory=dict)  # by reason; "no text" and "no label" are still records
    counts: "csr_matrix | None" = None
    terms: list[str] | None = None
    scheme: LabelScheme = field(default_factory=LabelScheme)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def label_column(self) -> str | None:
        return LEVEL_JOINER.join(self.label_columns) or None

    @cached_property
    def origins(self) -> list[tuple[str, int]]:
        """Each record's input, and its row there as a spreadsheet numbers it."""
        return [(given.name, number) for given in self.inputs for number in given.row_numbers]

    def column(self, name: str) -> list[str]:
        position = find_name(self.columns, name)
        if position is None:
            raise InputError(missing_column(self.name, name, self.columns, self.rows))
        return [content(row[position]) for row in self.rows]

    def joined(self, names: Sequence[str]) -> list[str]:
        """The texts that these columns would give."""
        return _join_texts(list(zip(*map(self.column, names), strict=True)), list(range(len(names))))

    def has_text(self) -> list[bool]:
        return list(map(bool, self.texts)) if self.counts is None else (self.counts.getnnz(axis=1) > 0).tolist()

    def leave_out(self, reasons: Mapping[int, str]) -> None:
        """These records keep their place and their cells, but no longer have a text."""
        self.texts = ["" if row in reasons else text for row, text in enumerate(self.texts)]
        if self.counts is not None:
            self.counts = self.counts.multiply([[row not in reasons] for row in range(len(self))]).tocsr()
            self.counts.eliminate_zeros()
        self.skipped |= Counter(reasons.values())


def read_corpus(paths: str | Path | Iterable[str | Path], **options: Any) -> Corpus:
    """Several inputs become one corpus, their columns matched by name. The options are those of `ReadOptions`."""
    for name in ("text", "label", "usual_label"):
        columns = options.get(name) or ()
        options[name] = [columns] if isinstance(columns, str) else columns
    return read_inputs([paths] if isinstance(paths, str | Path) else list(paths), ReadOptions(**options))


def read_inputs(paths: Sequence[str | Path], options: ReadOptions) -> Corpus:
    if not paths:
        raise InputError("No input was given.")
    parts = list(_read_parts(paths[0], options))
    parts += (part for path in paths[1:] for part in _read_parts(path, _for_later_inputs(options)))
    if options.partly_labelled:
        _check_unlabelled(parts, options)
    corpus = parts[0] if len(parts) == 1 else _merge(parts)
    if corpus.labels is not None:
        first = next((part for part in parts if not all(map(is_blank, part.labels or ()))), None)
        classes, corpus.scheme, notes = find_classes(Counter(corpus.labels), corpus.label_columns, options, first)
        corpus.notes += notes
        if classes is None:
            corpus.labels, corpus.label_columns = None, []
        else:
            corpus.labels = list(map(classes.__getitem__, corpus.labels))
    return _count_unusable(corpus, options)


def stream_corpus(path: str | Path, options: ReadOptions) -> Iterator[Corpus]:
    """Batches of bounded size, and at least one. Each has its own `notes` and `skipped`, and its labels as typed."""
    return (_count_unusable(part, options) for part in _read_parts(path, replace(options, streamed=True)))


def label_map_of(options: ReadOptions) -> dict[str, str]:
    given = options.label_map or {}
    return read_label_map(given) if isinstance(given, str | Path) else dict(given)


def find_classes(
    typed: Counter[str], columns: Sequence[str], options: ReadOptions, first: Corpus | None = None
) -> tuple[dict[str, str] | None, LabelScheme, list[str]]:
    """The label for each one as typed, their scheme, and notes. A column of something else gives None, if not needed.

    Unless the options or the columns settle the scheme, the labels of the `first` input do.
    """
    scheme = LabelScheme(levels=tuple(columns)) if columns[1:] else options.scheme
    known = Classes(label_map_of(options), options.classes, scheme or LabelScheme())
    if scheme is None and first:
        known.notice_lists(Counter(first.labels), first.inputs[0].joins_labels)
    classes, notes = known.assign(typed)
    are_varied = first and is_sheet_of_suggestions(first.columns)  # these rows were chosen to differ
    if (problem := known.problem(columns[0], typed, classes, may_be_ids=not are_varied)) is None:
        return classes, known.scheme, notes
    note = translatable("{finding}. {advice}", finding=problem.finding, advice=problem.advice)
    if not problem.unusable:
        return classes, known.scheme, [*notes, note]
    if options.labels == "required" or options.label or options.partly_labelled:
        raise InputError(f"{problem.finding}, such as '{problem.example}'. {problem.advice}")
    return None, LabelScheme(), [note]


def _check_unlabelled(parts: list[Corpus], options: ReadOptions) -> None:
    """An input may have no label column, unless the labels are missed or plainly stand under another heading."""
    known = {label_key(label) for part in parts for label in set(part.labels or ())} - {""}
    for number, part in enumerate(parts):
        if part.labels is not None:
            continue
        answers, guesses = router_answers(part.columns), topic_answers(part.columns)
        others = [name for at, name in enumerate(part.columns) if at not in answers and at not in guesses]
        filled = ([key for key in map(label_key, part.column(name)[:SAMPLE_ROWS]) if key] for name in others if known)
        is_misnamed = any(2 * sum(map(known.__contains__, keys)) > len(keys) for keys in filled)
        has_sheet = any(is_sheet_of_suggestions(later.columns) for later in parts[number + 1 :])
        is_missed = not has_sheet and (answers or is_misnamed or all(each.labels is None for each in parts))
        # Our own files always have a label column, so --label was mistyped or left out.
        if (is_missed and options.labels == "required") or (number and is_sheet_of_suggestions(part.columns)):
            table = Table(part.name, part.columns, iter(part.rows), 1, part.inputs[0].has_header, part.notes)
            raise no_labels(table, options.label, options.usual_label, list(map(part.columns.index, part.text_columns)))
        if is_misnamed or (not has_sheet and (known or options.label)):
            part.notes.append(
                translatable("{file} has no label column, so its rows count as unlabelled.", file=part.name)
            )


def _for_later_inputs(options: ReadOptions) -> ReadOptions:
    """Corrections, such as a mended suspects.csv, may have the columns text and label in place of the named ones."""
    if options.labels != "required" and not options.partly_labelled:
        return replace(options, is_later=True)
    usual_text, usual_label = options.text or options.usual_text, options.label or options.usual_label
    return replace(options, text=(), label=(), usual_text=usual_text, usual_label=usual_label, is_later=True)


def _read_parts(path: str | Path, options: ReadOptions) -> Iterator[Corpus]:
    """Corpora whose labels are still as typed."""
    check_choice("labels", options.labels, ("required", "optional", "ignored"))
    with open_table(path, options) as table:
        text_at, label_at = choose_text(table, options.text, options.usual_text), []
        if options.labels != "ignored":
            names, required = (options.label, options.usual_label), options.labels == "required"
            label_at = choose_label(table, *names, required, text_at, options.partly_labelled)
        label_columns = [table.columns[position] for position in label_at]
        parts = batches(table) if options.streamed and table.counts is None else [all_rows(table, text_at)]
        for rows, numbers in parts:
            labels, outranking = _typed_labels(rows, label_at) if label_at else None, None
            if (
                labels
                and options.partly_labelled
                and (at := beside_topics(table.columns, label_at, text_at)) is not None
            ):
                own = _typed_labels(rows, [at])
                # Whoever has a label for every row, and asks for the topics, means the topics.
                if (
                    options.is_later
                    or is_sheet_of_suggestions(table.columns)
                    or any(map(is_blank, compress(own, labels)))
                ):
                    labels = [topic if is_blank(label) else label for topic, label in zip(labels, own, strict=True)]
                    outranking = table.columns[at]
            facts = table.joins_labels, outranking, table.has_header
            yield Corpus(
                columns=table.columns,
                rows=rows,
                texts=_join_texts(rows, text_at),
                labels=labels,
                text_columns=[table.columns[position] for position in text_at],
                label_columns=label_columns,
                name=table.name,
                inputs=[Input(Path(path), table.name, table.columns, label_columns, numbers, *facts)],
                notes=list(table.notes),
                skipped=dict(table.skipped),
                counts=table.counts,
                terms=table.terms,
            )
            table.notes.clear()
            table.skipped.clear()


def _join_texts(rows: list[Row], positions: list[int]) -> list[str]:
    columns = [["" if is_blank(cell) else content(cell) for cell in map(itemgetter(at), rows)] for at in positions]
    if len(columns) < 2:
        return columns[0] if columns else [""] * len(rows)
    return ["\n".join(filter(None, parts)) for parts in zip(*columns, strict=True)]


def _typed_labels(rows: list[Row], positions: list[int]) -> list[str]:
    columns = [list(map(content, map(itemgetter(at), rows))) for at in positions]
    return list(map(cache(typed_path), zip(*columns, strict=True))) if columns[1:] else columns[0]


def _merge(parts: list[Corpus]) -> Corpus:
    limits.check_limit("The inputs' total", sum(map(len, parts)), limits.MAX_ROWS, "rows")
    columns, rows = _merge_rows([(part.columns, part.rows) for part in parts])
    label_columns = next((part.label_columns for part in parts if part.label_columns), [])
    merged = replace(
        parts[0],
        name=" + ".join(part.name for part in parts),
        columns=columns,
        rows=rows,
        inputs=[given for part in parts for given in part.inputs],
        texts=[text for part in parts for text in part.texts],
        labels=[label for part in parts for label in part.labels or [""] * len(part)] if label_columns else None,
        label_columns=label_columns,
        notes=[note for part in parts for note in part.notes],
        skipped=dict(sum((Counter(part.skipped) for part in parts), Counter())),
    )
    if counted := [(part.counts, part.terms) for part in parts if part.terms is not None]:
        if len(counted) < len(parts):
            raise InputError("Term counts from ARFF cannot be mixed with texts. Give inputs of one kind.")
        merged.counts, merged.terms = _merge_counts(counted)
    return merged


def _count_unusable(corpus: Corpus, options: ReadOptions) -> Corpus:
    has_text, skipped = corpus.has_text(), Counter(corpus.skipped)
    skipped[translatable("no text")] += has_text.count(False)
    if options.labels == "required" and corpus.labels is not None:
        skipped[translatable("no label")] += sum(map(is_blank, compress(corpus.labels, has_text)))
    corpus.skipped = dict(+skipped)
    return corpus


def _merge_rows(parts: Sequence[tuple[list[str], list[Row]]]) -> tuple[list[str], list[Row]]:
    """A column that an input lacks is blank in its rows."""
    columns: list[str] = []
    for names, _ in parts:
        columns += [name for name in names if find_name(columns, name) is None]
    merged: list[Row] = []
    for names, rows in parts:
        origins = [find_name(names, column) for column in columns]
        if origins == list(range(len(names))):
            merged += rows
        else:
            merged += (tuple("" if origin is None else row[origin] for origin in origins) for row in rows)
    return columns, merged


def _merge_counts(parts: Sequence[tuple[Any, list[str]]]) -> tuple[Any, list[str]]:
    import numpy as np
    from scipy import sparse

    terms = list(dict.fromkeys(term for _, names in parts for term in names))
    place = {term: position for position, term in enumerate(terms)}
    blocks = []
    for counts, names in parts:
        indices = np.array([place[name] for name in names])[counts.indices]
        blocks.append(sparse.csr_matrix((counts.data, indices, counts.indptr), shape=(counts.shape[0], len(terms))))
    return sparse.vstack(blocks, format="csr").sorted_indices(), terms
