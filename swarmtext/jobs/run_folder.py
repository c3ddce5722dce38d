"""The folder of a `cluster` or `train` run: checked before the work, checkpointed during it, and filled at the end."""

import hashlib
import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from swarmtext.engine.search import Generation
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.files.atomic import atomic_path
from swarmtext.files.checkpoints import FolderCheckpoints, holds_unfinished_run
from swarmtext.files.corpus import Corpus
from swarmtext.files.output import write_table
from swarmtext.jobs.request import Destination
from swarmtext.jobs.summary import summary_json, with_workers
from swarmtext.models.inputs import TermCounts

RESULTS = (
    "model.npz",
    "summary.json",
    "history.csv",
    "report.html",
    "clusters.csv",
    "names.csv",
    "suspects.csv",
    "conflicts.csv",
)
Table = tuple[Sequence[str], Iterable[Sequence[Any]]]


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {folder}: {nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {folder}: you have no permission to write in {nearest}.")


def check_unused(folder: Path, names: Iterable[str]) -> None:
    if found := [name for name in names if (folder / name).exists()]:
        raise InputError(
            f"{folder} already holds {', '.join(found)}. Choose another --out, or add --force to replace them."
        )


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as partial:
        partial.write_text(text, encoding="utf-8")


def is_among(path: Path, others: Iterable[Path | None]) -> bool:
    return path.exists() and any(other and other.exists() and path.samefile(other) for other in others)


class RunFolder:
    def __init__(self, destination: Destination, inputs: Sequence[Path | None] = ()) -> None:
        self.folder, self._destination, self._inputs = destination.folder, destination, inputs
        self._checkpoint_folder = self.folder / "checkpoints"
        self._began = time.monotonic()
        if destination.time_limit is not None and not destination.time_limit > 0:
            raise InputError(f"--time-limit must be a number of seconds above 0; got {destination.time_limit:g}.")
        check_writable(self.folder)
        self._check_nothing_is_lost()

    def _check_nothing_is_lost(self) -> None:
        # A run that left checkpoints passed this check when it began, and may have written some of its results.
        if self._destination.force or (self._destination.resume and holds_unfinished_run(self._checkpoint_folder)):
            return
        check_unused(self.folder, RESULTS)

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self._destination.progress:
            self._destination.progress(stage, done, total)

    @contextmanager
    def watching(self, estimator: Any, data: Any, *more_data: Any) -> Iterator[Watch]:
        """Keeps checkpoints for this estimator on this data, until the results are written or the input is refused."""
        limit, is_new = self._destination.time_limit, not self.folder.exists()
        stamp = fingerprint(estimator.get_params(), data, more_data)
        checkpoints = FolderCheckpoints(self._checkpoint_folder, stamp, self._destination.resume)
        try:
            deadline = None if limit is None else self._began + limit
            yield Watch(self._destination.progress, deadline, checkpoints, self._destination.workers)
        except InputError:
            if not any(self._checkpoint_folder.glob("*.npz")):  # nothing worth resuming
                checkpoints.clear()
                if is_new and not any(self.folder.iterdir()):
                    self.folder.rmdir()
            raise
        checkpoints.clear()

    def finish(self, summary: dict[str, Any]) -> dict[str, Any]:
        summary = with_workers(summary, self._destination.workers)
        return summary | {"out": str(self.folder), "seconds": round(time.monotonic() - self._began, 2)}

    def write(
        self, estimator: Any, corpus: Corpus, summary: dict[str, Any], page: str, tables: dict[str, Table]
    ) -> None:
        """The summary goes first and comes back last, so a folder that has one holds a whole run."""
        (self.folder / "summary.json").unlink(missing_ok=True)
        model = estimator.model_
        model.text_columns, model.label_column = list(corpus.text_columns), corpus.label_column
        model.save(self.folder / "model.npz")
        tables = tables | {"history.csv": (Generation._fields, estimator.history_)}
        for name, (columns, rows) in tables.items():
            write_table(self.folder / name, columns, rows)
        for name in RESULTS:  # tables of the other job would describe a model that is gone
            if name.endswith(".csv") and name not in tables and not is_among(self.folder / name, self._inputs):
                (self.folder / name).unlink(missing_ok=True)
        write_text(self.folder / "report.html", page)
        write_text(self.folder / "summary.json", summary_json(summary))


def fingerprint(settings: dict[str, Any], data: Any, more_data: Sequence[Any]) -> str:
    digest = hashlib.sha256(json.dumps([settings, more_data], sort_keys=True, default=str).encode())
    if isinstance(data, TermCounts):
        for array in (data.matrix.data, data.matrix.indices, data.matrix.indptr):
            digest.update(array.tobytes())
        data = data.terms
    for text in data:
        digest.update(text.encode(errors="surrogatepass") + b"\xff")
    return digest.hexdigest()
