"""The folder of a comparison. It keeps every finished cell, and a record of the study that they belong to."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.atomic import atomic_path
from swarmtext.files.checkpoints import FolderCheckpoints
from swarmtext.files.output import write_table
from swarmtext.jobs.run_folder import Table, check_writable
from swarmtext.jobs.summary import summary_json

CELL_FORMAT = "1"
TABLES = ("results.csv", "means.csv", "tests.csv", "classes.csv", "history.csv", "trials.csv")
PAGES = ("report.md", "report.html", "summary.json")


class StudyFolder:
    """A study may grow: its lists of corpora, optimisers and seeds may gain entries. Nothing else may change."""

    def __init__(self, folder: Path, study: dict[str, Any], force: bool) -> None:
        check_writable(folder)
        self.folder, self._record = folder, folder / "cells" / "study.json"
        resume = not force and self._record.is_file() and any(self._record.parent.glob("piece-*"))
        if resume:
            self._check_same_study(study)
        elif not force:
            self._check_nothing_is_lost()
        self.cells = FolderCheckpoints(self._record.parent, CELL_FORMAT, resume)
        _write_text(self._record, json.dumps(study))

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

    def _check_nothing_is_lost(self) -> None:
        if found := [name for name in (*TABLES, *PAGES, "figures") if (self.folder / name).exists()]:
            raise InputError(
                f"{self.folder} already holds {', '.join(found)}. Choose another --out, or add --force to replace them."
            )

    def write(
        self, tables: Mapping[str, Table], figures: Mapping[str, str], pages: Mapping[str, str], summary: dict[str, Any]
    ) -> None:
        """The summary goes first and comes back last, so a folder that has one holds a whole study."""
        for stale in [self.folder / "summary.json", *self.folder.glob("figures/figure-*.svg")]:
            stale.unlink(missing_ok=True)
        for name, (columns, rows) in tables.items():
            write_table(self.folder / name, columns, rows)
        for name, text in {**figures, **pages, "summary.json": summary_json(summary)}.items():
            _write_text(self.folder / name, text)


def _continues(earlier: Any, now: Any) -> bool:
    return all(entry in now for entry in earlier) if isinstance(earlier, list) else earlier == now


def _write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")
