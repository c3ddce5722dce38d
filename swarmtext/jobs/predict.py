"""The `predict` job. It reads and answers a batch at a time, here or on workers, so memory does not grow."""

import time
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import numpy as np

from swarmtext.backends import name_backends
from swarmtext.backends.base import Backend
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, stream_corpus
from swarmtext.files.model_file import model_path
from swarmtext.files.names import added_columns
from swarmtext.files.options import ReadOptions
from swarmtext.files.writers.tables import holds_types, write_table
from swarmtext.jobs.answers import Answerer, Cells, answerer
from swarmtext.jobs.drift import mix_drift, off_topic, review_drift
from swarmtext.jobs.models import Predictor, load_named
from swarmtext.jobs.reading import describe_input, documents_of, for_model
from swarmtext.jobs.result_paths import result_paths
from swarmtext.remote.connection import WorkerContext, with_workers
from swarmtext.routing.model import Router
from swarmtext.text.documents import Documents


@dataclass
class Batch:
    """Some rows of one input. An error is kept in `records` or `cells`, not raised, so that other inputs go on."""

    input: int
    records: Corpus | InputError
    cells: Cells | InputError = Cells([])
    backend: str = "cpu"


def run_predict(
    model_folder: Path,
    paths: Sequence[Path],
    reading: ReadOptions,
    out: Path | None = None,
    out_dir: Path | None = None,
    *,
    print_rows: bool = True,
    top: int = 1,
    explain: bool = False,
    precision: float | None = None,
    backend: str = "auto",
    force: bool = False,
    watch: Watch,
) -> dict[str, Any]:
    """With neither `out` nor `out_dir`, the rows go to standard output as CSV or, without `print_rows`, nowhere.

    With `out_dir`, an input that cannot be used is listed in the summary's `failed`, and the rest carry on.
    """
    began, results = time.monotonic(), result_paths(model_path(model_folder), paths, out, out_dir, force)
    predictor = Predictor(load_named(model_folder), "cpu" if watch.workers else backend)  # workers have their own
    if isinstance(predictor.model, Router):
        predictor.model = predictor.model.reaching(precision)
    elif top > 1 or precision is not None:
        asked = "--top" if top > 1 else "--precision"
        raise InputError(f"{asked} needs a router, made by train. This model gives each document one topic.")
    model, answers = predictor.model, answerer(predictor.model, top, explain)
    reading = for_model(replace(reading, labels="ignored"), model)
    inputs = [(path, replace(reading, typed=holds_types(result))) for path, result in zip(paths, results, strict=True)]
    files: list[dict[str, Any]] = []
    total, failed = _Tally(answers), []
    for number, own in groupby(_answered(inputs, predictor, answers, watch), lambda batch: batch.input):
        tally, result, name = _Tally(answers), results[number], str(paths[number])
        try:
            described = _write(own, tally, result, print_rows)
        except InputError as fault:
            if out_dir is None:
                raise
            earlier = f" {result} is from an earlier run." if result and result.exists() else ""
            failed.append({"input": name, "error": f"{fault}{earlier}"})
        else:
            files.append(described | {"out": str(result) if result else None} | tally.summary(predictor))
            total.absorb(tally)
    if out_dir is None:
        (summary,) = files
    else:
        summary = total.summary(predictor) | {"inputs": [str(path) for path in paths], "out": str(out_dir)}
        summary |= {"files": files, "failed": failed}
        summary |= {
            key: [f"{file['out']}: {line}" for file in files for line in file[key]] for key in ("drift", "notes")
        }
    summary["notes"] = [*predictor.backend.notes, *summary["notes"]]
    facts = {"seed": model.settings.get("random_state"), "seconds": round(time.monotonic() - began, 2)}
    return with_workers({"job": "predict", "kind": model.kind, **summary, **facts}, watch.workers)


def _write(batches: Iterator[Batch], tally: "_Tally", out: Path | None, show: bool) -> dict[str, Any]:
    """Gives the input's description."""
    first = next(batches)
    (records, _), wanted = _unless_faulty(first), tally.answers.columns  # a refusal comes before the header
    added, described = added_columns(records.columns, wanted), describe_input(records)
    rows = (row for batch in chain([first], batches) for row in tally.rows(batch))
    if out or show:
        write_table(out, [*records.columns, *added], rows)
    else:
        deque(rows, maxlen=0)
    tally.notes |= dict.fromkeys(
        f"The input already has a column {name!r}, so the new one is {given!r}."
        for name, given in zip(wanted, added, strict=True)
        if name != given
    )
    return described


def _unless_faulty(batch: Batch) -> tuple[Corpus, Cells]:
    if isinstance(batch.records, InputError):
        raise batch.records
    if isinstance(batch.cells, InputError):
        raise batch.cells
    return batch.records, batch.cells


@dataclass
class _Tally:
    answers: Answerer
    records: int = 0
    documents: int = 0
    strange: np.ndarray = field(default_factory=lambda: np.zeros(3, int))  # the sum of the batches'
    counts: Counter[str | int] = field(default_factory=Counter)
    reviews: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    notes: dict[str, None] = field(default_factory=dict)
    backends: set[str] = field(default_factory=set)

    def rows(self, batch: Batch) -> Iterator[list[Any]]:
        """Counts the batch, and gives its rows of the result."""
        (records, (added, strange)), review_at = _unless_faulty(batch), self.answers.columns.index("review")
        answered = [cells for cells in added if cells[0] is not None]
        self.records += len(records)
        self.documents += len(answered)
        self.strange += strange
        self.counts.update(choice for cells in answered for choice in self.answers.choices_in(cells[0]))
        self.reviews.update(cells[review_at] for cells in answered if cells[review_at])
        self.skipped.update(records.skipped)
        self.notes |= dict.fromkeys(records.notes)
        self.backends.add(batch.backend)
        return ([*record, *cells] for record, cells in zip(records.rows, added, strict=True))

    def absorb(self, other: "_Tally") -> None:
        self.records += other.records
        self.documents += other.documents
        self.strange += other.strange
        self.counts += other.counts
        self.reviews += other.reviews
        self.skipped += other.skipped
        self.backends |= other.backends

    def summary(self, predictor: Predictor) -> dict[str, Any]:
        model = predictor.model
        counts, used = [self.counts[answer] for answer in self.answers.choices], self.documents
        drift = [
            review_drift(self.reviews.total(), used, model.review_rate),
            mix_drift(counts, model.class_shares, self.answers.names),
        ]
        own: dict[str, Any] = {}
        if isinstance(model, Router):
            found = off_topic(model, *self.strange.tolist())
            own = {"precision": model.precision, "off_topic_share": found.share, "promise_in_doubt": found.in_doubt}
            drift.insert(0, found.warning)
        else:
            own = {"names": {str(number): name for number, name in enumerate(model.names)}}
        return own | {
            "records": self.records,
            "documents": used,
            "skipped": dict(self.skipped),
            "counts": {str(answer): count for answer, count in zip(self.answers.choices, counts, strict=True)},
            "review": dict(self.reviews),
            "review_rate": self.reviews.total() / used if used else None,
            "drift": list(filter(None, drift)),
            "notes": list(self.notes),
            "backend": name_backends(self.backends or [predictor.backend.name]),
        }


def _answered(
    inputs: Sequence[tuple[Path, ReadOptions]], predictor: Predictor, answers: Answerer, watch: Watch
) -> Iterator[Batch]:
    """In the order of `inputs`. Only documents and answers travel, so workers need none of the files."""
    sent: deque[Batch] = deque()

    def tasks() -> Iterator[Documents | None]:
        for number, (path, reading) in enumerate(inputs):
            try:
                for records in stream_corpus(path, reading):
                    predictor.prepare_for(documents := documents_of(records))
                    sent.append(Batch(number, records))
                    yield documents if len(records) else None
            except InputError as fault:
                sent.append(Batch(number, fault))
                yield None

    done, results = 0, ((_cells(answers, task, predictor.backend), predictor.backend.name) for task in tasks())
    if watch.workers is not None:
        finished = watch.workers.map(_answer_on_worker, answers, tasks(), in_order=True)
        results = ((task.result, task.backend) for task in finished)
    for cells, backend in results:
        yield replace(sent.popleft(), cells=cells, backend=backend)
        done += len(cells.rows) if isinstance(cells, Cells) else 0
        watch.report("Predicting", done)


def _answer_on_worker(context: WorkerContext, documents: Documents | None) -> Cells | InputError:
    return _cells(context.shared, documents, context.backend)


def _cells(answers: Answerer, documents: Documents | None, backend: Backend) -> Cells | InputError:
    try:
        return Cells([]) if documents is None else answers.cells(documents, backend)
    except InputError as fault:
        return fault
