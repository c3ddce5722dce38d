"""The folder of a `cluster` or `train` run: checked before the work, checkpointed during it, and filled at the end."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from swarmtext.engine.search import Generation
from swarmtext.engine.watch import Watch, fingerprint
from swarmtext.errors import InputError
from swarmtext.files.checkpoints import FolderCheckpoints, holds_unfinished_run
from swarmtext.files.guard import RUN_TABLES, SUMMARY_NAME, Guard
from swarmtext.files.model_file import MODEL_NAME
from swarmtext.files.result_folder import Content, check_results, locked, write_results
from swarmtext.jobs.models import Model
from swarmtext.remote.connection import with_workers
from swarmtext.report.terminal import summary_json


@dataclass(frozen=True)
class Destination:
    folder: Path
    force: bool = False
    resume: bool = False
    time_limit: float | None = None  # seconds
    watch: Watch = field(default_factory=Watch)  # with the progress and the workers
    carried: str | None = None  # as in `Guard`


@contextmanager
def open_run(job: str, destination: Destination, inputs: Sequence[Path | None]) -> Iterator["RunFolder"]:
    if destination.time_limit is not None and not destination.time_limit > 0:
        raise InputError(f"--time-limit must be a number of seconds above 0; got {destination.time_limit:g}.")
    with locked(destination.folder):
        yield RunFolder(job, destination, inputs)


class RunFolder:
    def __init__(self, job: str, destination: Destination, inputs: Sequence[Path | None]) -> None:
        self.folder, self._destination = destination.folder, destination
        self._checkpoint_folder = self.folder / "checkpoints"
        self._began = time.monotonic()
        # A run that left checkpoints was allowed to replace the results when it began.
        resuming = destination.resume and holds_unfinished_run(self._checkpoint_folder)
        self._guard = Guard(inputs, destination.force or resuming, carried=destination.carried)
        names = *RUN_TABLES[job], "history.csv", MODEL_NAME, "report.html", SUMMARY_NAME
        check_results(self.folder, names, self._guard)

    @contextmanager
    def watching(self, *settings_and_data: Any) -> Iterator[Watch]:
        """Keeps checkpoints for these settings and data, until the results are written or the input is refused."""
        limit, stamp = self._destination.time_limit, fingerprint(*settings_and_data)
        checkpoints = FolderCheckpoints(self._checkpoint_folder, stamp, self._destination.resume)
        try:
            deadline = None if limit is None else self._began + limit
            yield replace(self._destination.watch, deadline=deadline, checkpoints=checkpoints)
        except InputError:
            if not any(self._checkpoint_folder.glob("*.npz")):  # nothing worth resuming
                checkpoints.clear()
            raise
        checkpoints.clear()

    def finish(self, summary: dict[str, Any]) -> dict[str, Any]:
        summary = with_workers(summary, self._destination.watch.workers)
        return summary | {"out": str(self.folder), "seconds": round(time.monotonic() - self._began, 2)}

    def write(
        self, model: Model, history: list[Generation], summary: dict[str, Any], page: str, tables: Mapping[str, Content]
    ) -> None:
        model = replace(model, text_columns=summary["text_columns"], label_column=summary["label_column"])
        results: dict[str, Content] = {MODEL_NAME: model.save, **tables, "history.csv": (Generation._fields, history)}
        results |= {"report.html": page, SUMMARY_NAME: summary_json(summary)}
        # The other job's tables would describe a model that is gone.
        stale = [self.folder / name for names in RUN_TABLES.values() for name in names if name not in tables]
        write_results(self.folder, results, stale, self._guard)
