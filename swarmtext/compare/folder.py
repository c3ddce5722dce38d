"""The folder of a comparison. It keeps every finished cell, and a record of the study that they belong to."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.atomic import write_text
from swarmtext.files.checkpoints import FolderCheckpoints
from swarmtext.files.guard import SUMMARY_NAME, Guard
from swarmtext.files.result_folder import Content, ResultTable, check_results, write_results
from swarmtext.jobs.request import Destination
from swarmtext.jobs.summary import summary_json

CELL_FORMAT = "1"
TABLES = ("results.csv", "means.csv", "tests.csv", "classes.csv", "history.csv", "trials.csv")
PAGES = ("report.md", "report.html", SUMMARY_NAME)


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
