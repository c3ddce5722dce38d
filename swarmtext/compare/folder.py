"""The folder of a comparison. It keeps every finished cell, and a record of the study that they belong to."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.checkpoints import FolderCheckpoints
from swarmtext.files.output import write_table
from swarmtext.jobs.request import Destination
from swarmtext.jobs.run_folder import Table, check_unused, check_writable, is_among, write_text
from swarmtext.jobs.summary import summary_json

CELL_FORMAT = "1"
TABLES = ("results.csv", "means.csv", "tests.csv", "classes.csv", "history.csv", "trials.csv")
PAGES = ("report.md", "report.html", "summary.json")


class StudyFolder:
    """A study may grow: its lists of corpora, optimisers and seeds may gain entries. Nothing else may change."""

    def __init__(self, destination: Destination, inputs: Sequence[Path], study: dict[str, Any]) -> None:
        folder, force = destination.folder, destination.force
        check_writable(folder)
        if taken := next((name for name in (*TABLES, *PAGES) if is_among(folder / name, inputs)), None):
            raise InputError(f"The results would replace the input {folder / taken}. Choose another --out.")
        self.folder, self._record = folder, folder / "cells" / "study.json"
        begun = self._record.is_file() and any(self._record.parent.glob("piece-*"))
        resume = begun and (destination.resume or not force)
        if resume:
            self._check_same_study(study)
        elif not force:
            check_unused(folder, (*TABLES, *PAGES, "figures"))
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
        self, tables: Mapping[str, Table], figures: Mapping[str, str], pages: Mapping[str, str], summary: dict[str, Any]
    ) -> None:
        """The summary goes first and comes back last, so a folder that has one holds a whole study."""
        earlier = [self.folder / name for name in ("summary.json", *TABLES)]
        for stale in [*earlier, *self.folder.glob("figures/figure-*.svg")]:
            stale.unlink(missing_ok=True)
        for name, (columns, rows) in tables.items():
            write_table(self.folder / name, columns, rows)
        for name, text in {**figures, **pages, "summary.json": summary_json(summary)}.items():
            write_text(self.folder / name, text)


def _continues(earlier: Any, now: Any) -> bool:
    return all(entry in now for entry in earlier) if isinstance(earlier, list) else earlier == now
