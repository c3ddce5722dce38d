"""The CSV exports: every cell, every generation and every trial."""

from collections.abc import Iterator, Sequence
from typing import Any

from swarmtext.compare.analysis import Record
from swarmtext.compare.cells import Cell, Results
from swarmtext.engine.search import Generation
from swarmtext.files.result_folder import ResultTable

_PLACE = ("corpus", "protocol", "method", "seed", "fold")


def record_table(records: Sequence[Record]) -> ResultTable:
    columns = list(dict.fromkeys(name for record in records for name in record))
    return columns, ([record.get(name) for name in columns] for record in records)


def result_table(results: Results) -> ResultTable:
    return record_table([dict(zip(_PLACE, _place(cell), strict=True)) | outcome.values for cell, outcome in results])


def history_table(results: Results) -> ResultTable:
    rows = ((*_place(cell), *generation) for cell, outcome in results for generation in outcome.history)
    return (*_PLACE, *Generation._fields), rows


def trial_table(results: Results) -> ResultTable:
    columns = list(dict.fromkeys(name for _, outcome in results for name in outcome.trials))

    def rows() -> Iterator[tuple[Any, ...]]:
        for cell, outcome in results:
            count = len(outcome.trials.get("fitness", ()))
            facts = [outcome.trials[name].tolist() if name in outcome.trials else [None] * count for name in columns]
            place = _place(cell)
            yield from ((*place, *trial) for trial in zip(range(1, count + 1), *facts, strict=True))

    return (*_PLACE, "trial", *columns), rows()


def _place(cell: Cell) -> tuple[Any, ...]:
    return cell.dataset.name, cell.protocol, cell.method.name, cell.seed, cell.fold
