"""The folder of a comparison: every finished cell, a record of the study that they belong to, and the CSV exports."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmtext.compare.cells import Cell, Results
from swarmtext.engine.search import Generation
from swarmtext.errors import InputError
from swarmtext.files.atomic import write_text
from swarmtext.files.checkpoints import FolderCheckpoints
from swarmtext.files.guard import SUMMARY_NAME, Guard
from swarmtext.files.result_folder import Content, ResultTable, check_results, write_results
from swarmtext.jobs.run_folder import Destination
from swarmtext.report.comparison import Record
from swarmtext.report.terminal import summary_json

CELL_FORMAT = "1"
TABLES = ("results.csv", "means.csv", "tests.csv", "classes.csv", "history.csv", "trials.csv")
PAGES = ("report.md", "report.html", SUMMARY_NAME)
_PLACE = ("corpus", "protocol", "method", "seed", "fold")


class StudyFolder:
    """A study may grow: its lists of corpora, optimisers and seeds may gain entries. Nothing else may change."""

    def __init__(self, destination: Destination, inputs: Sequence[Path | None], study: dict[str, Any]) -> None:
        folder, force = destination.folder, destination.force
        self.folder, self._record = folder, folder / "cells" / "study.json"
        begun = self._record.is_file() and any(self._record.parent.glob("piece-*"))
        resume = begun and (destination.resume or not force)
        self._guard = Guard(inputs, force or resume)
        check_results(folder, self._names(), self._guard)
        if resume:
            self._check_same_study(study)
        self.cells = FolderCheckpoints(self._record.parent, CELL_FORMAT, resume)
        write_text(self._record, json.dumps(study))

    def _check_same_study(self, study: dict[str, Any]) -> None:
        try:
            earlier = json.loads(self._record.read_bytes())
        except ValueError as error:
            raise InputError(f"{self._record} is damaged. Add --force to start again.") from error
        if changed := [name for name, value in study.items() if not _continues(earlier.get(name), value)]:
            raise InputError(
                f"{self.folder} holds a comparison whose data or settings have changed: {', '.join(changed)}. "
                "Repeat its command, choose another --out, or add --force to start again."
            )

    def write(
        self,
        tables: Mapping[str, ResultTable],
        figures: Mapping[str, str],
        pages: Mapping[str, str],
        summary: dict[str, Any],
    ) -> None:
        results: dict[str, Content] = {**tables, **figures, **pages, SUMMARY_NAME: summary_json(summary)}
        stale = [self.folder / name for name in self._names() if name not in results]
        write_results(self.folder, results, stale, self._guard)

    def _names(self) -> list[str]:
        return [*TABLES, *PAGES, *(f"figures/{path.name}" for path in self.folder.glob("figures/figure-*.svg"))]


def _continues(earlier: Any, now: Any) -> bool:
    return all(entry in now for entry in earlier) if isinstance(earlier, list) else earlier == now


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
