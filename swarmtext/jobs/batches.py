"""Reads inputs a batch at a time and answers each, here or on workers, so that memory does not grow with them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.jobs.answers import Answers, answers_of
from swarmtext.jobs.applying import AppliedModel
from swarmtext.jobs.reading import documents, stream_source
from swarmtext.jobs.request import Source
from swarmtext.remote.connection import WorkerContext, Workers

Cells = list[list[Any]]


@dataclass
class Batch:
    """Every input gives one or more. A fault travels in place of the records, so that it stops no other input."""

    input: int
    records: Corpus | InputError
    cells: Cells = field(default_factory=list)
    backend: str = "cpu"

    @property
    def documents(self) -> Any:
        return documents(self.records) if isinstance(self.records, Corpus) and len(self.records) else None

    def answered(self, cells: Cells | InputError, backend: str) -> "Batch":
        return (
            Batch(self.input, cells)
            if isinstance(cells, InputError)
            else Batch(self.input, self.records, cells, backend)
        )


def answered_batches(
    sources: Sequence[tuple[Source, bool]], applied: AppliedModel, top: int, explain: bool, workers: Workers | None
) -> Iterator[Batch]:
    """In the order of `sources`, each of which says whether its cells keep their types.

    Only documents and answers travel, so workers need none of the files.
    """
    model = applied.model
    if workers is None:
        answers = answers_of(model, top, explain)
        for batch in _read(sources, applied):
            yield batch.answered(_cells(answers, batch.documents), model.backend)
        return
    sent: deque[Batch] = deque()

    def tasks() -> Iterator[Any]:
        for batch in _read(sources, applied):
            sent.append(batch)
            yield batch.documents

    for finished in workers.map(_answer_on_worker, (type(model), model.state(), top, explain), tasks(), in_order=True):
        yield sent.popleft().answered(finished.result, finished.backend)


def _read(sources: Sequence[tuple[Source, bool]], applied: AppliedModel) -> Iterator[Batch]:
    for number, (source, typed) in enumerate(sources):
        try:
            for records in stream_source(source, applied.model, typed=typed):
                applied.prepare_for(records)
                yield Batch(number, records)
        except InputError as fault:
            yield Batch(number, fault)


def _answer_on_worker(context: WorkerContext, data: Any) -> Cells | InputError:
    def open_model() -> Answers:
        kind, state, top, explain = context.shared
        model = kind.from_state(state)
        model.backend = context.backend.name
        return answers_of(model, top, explain)

    return _cells(context.keep("model", open_model), data)


def _cells(answers: Answers, data: Any) -> Cells | InputError:
    try:
        return [] if data is None else answers.cells(data)
    except InputError as fault:
        return fault
