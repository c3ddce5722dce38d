"""The `predict` job: a batch of records at a time, so that memory does not grow with the file."""

import time
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.files.output import added_columns, check_table_path, shown_confidence, write_table
from swarmtext.jobs.applying import AppliedModel
from swarmtext.jobs.drift import mix_drift, review_drift
from swarmtext.jobs.reading import describe_input, documents, stream_source
from swarmtext.jobs.request import Progress, Source
from swarmtext.jobs.run_folder import check_writable, is_among


def predict_file(
    model_path: Path,
    source: Source,
    out: Path | None,
    *,
    print_rows: bool = True,
    top: int = 1,
    explain: bool = False,
    backend: str = "auto",
    force: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Without `out`, the rows go to standard output as CSV or, without `print_rows` either, are only counted."""
    began = time.monotonic()
    if out:
        _check_output(out, source, force)
    applied = AppliedModel(model_path, backend)
    model = applied.model
    answers = _RouterAnswers(model, top, explain) if model.kind == "router" else _TopicAnswers(model, top, explain)
    batches = stream_source(source, model)
    first = next(batches)
    added = added_columns(first.columns, answers.columns)
    tally = _Tally()

    def rows() -> Iterator[list[Any]]:
        for batch in chain([first], batches):
            applied.prepare_for(batch)
            cells = answers.cells(documents(batch)) if len(batch.rows) else []
            tally.add(batch, ((row[0], row[answers.columns.index("review")]) for row in cells))
            yield from ([*record, *row] for record, row in zip(batch.rows, cells, strict=True))
            if progress:
                progress("Predicting", tally.records, 0)

    all_rows = rows()
    all_rows = chain([row for row in [next(all_rows, None)] if row], all_rows)  # a refusal comes before the header
    if out or print_rows:
        write_table(out, [*first.columns, *added], all_rows)
    else:
        deque(all_rows, maxlen=0)

    counts, used = [tally.answers[answer] for answer in answers.choices], tally.answers.total()
    drift = [
        review_drift(tally.reviews.total(), used, model.review_rate),
        mix_drift(counts, model.class_shares, answers.names),
    ]
    renamed = [
        f"The input already has a column {wanted!r}, so the new one is {given!r}."
        for wanted, given in zip(answers.columns, added, strict=True)
        if wanted != given
    ]
    return {
        "job": "predict",
        "kind": model.kind,
        **describe_input(source, first),
        "out": str(out) if out else None,
        "records": tally.records,
        "documents": used,
        "skipped": dict(tally.skipped),
        "counts": {str(answer): count for answer, count in zip(answers.choices, counts, strict=True)},
        "review": dict(tally.reviews),
        "review_rate": tally.reviews.total() / used if used else None,
        "drift": list(filter(None, drift)),
        "notes": [*tally.notes, *renamed],
        "backend": model.backend,
        "seed": model.settings.get("random_state"),
        "seconds": round(time.monotonic() - began, 2),
    }


def _check_output(out: Path, source: Source, force: bool) -> None:
    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out a file's name, such as {out / 'routed.csv'}.")
    check_table_path(out)
    check_writable(out.parent)
    if out.exists() and not force:
        what = "is the input" if is_among(out, source.paths) else "already exists"
        raise InputError(f"{out} {what}. Choose another --out, or add --force to replace it.")


class _RouterAnswers:
    def __init__(self, router: Any, top: int, explain: bool) -> None:
        self.choices = self.names = [str(label) for label in router.classes]
        self._router, self._top, self._explain = router, min(top, len(self.choices)), explain
        runners_up = [name for rank in range(2, self._top + 1) for name in (f"top{rank}", f"top{rank}_confidence")]
        self.columns = ["predicted", "confidence", "review", *runners_up, *(["words"] if explain else [])]

    def cells(self, data: Any) -> list[list[Any]]:
        routing, rows = self._router.route(data, top=self._top, explain=self._explain), []
        for row, predicted in enumerate(routing.predicted):
            cells = [None, None, routing.review[row]]
            if predicted != "":
                cells[:2] = str(predicted), shown_confidence(routing.confidence[row])
                for label, probability in routing.ranked[row][1:]:
                    cells += [str(label), shown_confidence(probability)]
                if self._explain:
                    cells.append(", ".join(routing.words[row]))
            rows.append(cells + [None] * (len(self.columns) - len(cells)))
        return rows


class _TopicAnswers:
    def __init__(self, topics: Any, top: int, explain: bool) -> None:
        if top > 1:
            raise InputError("--top needs a router, made by train. This model gives each document one topic.")
        self.choices = list(range(len(topics.keywords)))
        self.names = [f"cluster {cluster}" for cluster in self.choices]
        self.columns = ["cluster", "review", *(["keywords"] if explain else [])]
        self._topics = topics

    def cells(self, data: Any) -> list[list[Any]]:
        assignment, keywords = self._topics.assign(data), [", ".join(words) for words in self._topics.keywords]
        return [
            ([cluster, review, keywords[cluster]] if cluster >= 0 else [None, review, None])[: len(self.columns)]
            for cluster, review in zip(assignment.cluster.tolist(), assignment.review, strict=True)
        ]


class _Tally:
    def __init__(self) -> None:
        self.records = 0
        self.answers: Counter[str | int] = Counter()
        self.reviews: Counter[str] = Counter()
        self.skipped: Counter[str] = Counter()
        self.notes: dict[str, None] = {}

    def add(self, batch: Corpus, results: Iterable[tuple[str | int | None, str]]) -> None:
        self.records += len(batch.rows)
        self.skipped.update(batch.skipped)
        self.notes |= dict.fromkeys(batch.notes)
        for answer, review in results:
            if answer is not None:
                self.answers[answer] += 1
                if review:
                    self.reviews[review] += 1
