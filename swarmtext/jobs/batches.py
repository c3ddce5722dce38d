"""Reads inputs a batch at a time and answers each, here or on workers, so that memory does not grow with them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from swarmtext.backends.base import Backend
from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, stream_corpus
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.answers import Answerer
from swarmtext.jobs.models import Predictor
from swarmtext.jobs.reading import documents_of
from swarmtext.remote.connection import WorkerContext, Workers
from swarmtext.text.documents import Documents

Cells = list[list[Any]]


@dataclass
class Batch:
    """Every input gives one or more. A fault travels in place of the records, so that it stops no other input."""

    input: int
    records: Corpus | InputError
    cells: Cells = field(default_factory=list)
    backend: str = "cpu"

    @property
    def documents(self) -> Documents | None:
        return documents_of(self.records) if isinstance(self.records, Corpus) and len(self.records) else None

    def answered(self, cells: Cells | InputError, backend: str) -> "Batch":
        return (
            Batch(self.input, cells)
            if isinstance(cells, InputError)
            else Batch(self.input, self.records, cells, backend)
        )


def answered_batches(
    inputs: Sequence[tuple[Path, ReadOptions]], predictor: Predictor, answers: Answerer, workers: Workers | None
) -> Iterator[Batch]:
    """In the order of `inputs`. Only documents and answers travel, so workers need none of the files."""
    if workers is None:
        for batch in _read(inputs, predictor):
            yield batch.answered(_cells(answers, batch.documents, predictor.backend), predictor.backend.name)
        return
    sent: deque[Batch] = deque()

    def tasks() -> Iterator[Documents | None]:
        for batch in _read(inputs, predictor):
            sent.append(batch)
            yield batch.documents

    for finished in workers.map(_answer_on_worker, answers, tasks(), in_order=True):
        yield sent.popleft().answered(finished.result, finished.backend)


def _read(inputs: Sequence[tuple[Path, ReadOptions]], predictor: Predictor) -> Iterator[Batch]:
    for number, (path, reading) in enumerate(inputs):
        try:
            for records in stream_corpus(path, reading):
                predictor.prepare_for(documents_of(records))
                yield Batch(number, records)
        except InputError as fault:
            yield Batch(number, fault)


def _answer_on_worker(context: WorkerContext, documents: Documents | None) -> Cells | InputError:
    return _cells(context.shared, documents, context.backend)


def _cells(answers: Answerer, documents: Documents | None, backend: Backend) -> Cells | InputError:
    try:
        return [] if documents is None else answers.cells(documents, backend)
    except InputError as fault:
        return fault
