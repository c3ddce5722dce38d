"""A folder of results: held by one run at a time, and filled only once every file is whole."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from swarmtext.errors import InputError
from swarmtext.files.atomic import atomic_path, write_text
from swarmtext.files.guard import RECORD_NAME, SUMMARY_NAME, Guard, check_writable, file_digest, read_record
from swarmtext.files.writers.tables import write_table

LOCK_NAME = ".swarmtext.lock"

ResultTable = tuple[Sequence[str], Iterable[Sequence[Any]]]
Content = str | ResultTable | Callable[[Path], None]


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """The system frees the lock of a killed run. Folders that were made for it go again if they stay empty."""
    check_writable(folder)
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / LOCK_NAME)
    try:
        lock.acquire(timeout=0)
    except Timeout as error:
        raise InputError(f"Another run is using {folder}. Wait for it to end, or choose another --out.") from error
    try:
        yield
    finally:
        with suppress(OSError):  # removed while held: filelock retries if it locks a deleted file
            (folder / LOCK_NAME).unlink()
        lock.release()
        with suppress(OSError):
            for path in made:
                path.rmdir()


def check_results(folder: Path, names: Iterable[str], guard: Guard) -> None:
    for name in names:
        guard.check(folder / name, folder)


def write_results(folder: Path, results: Mapping[str, Content], stale: Iterable[Path], guard: Guard) -> None:
    """A failure leaves the earlier run whole. `stale` files go, unless they are inputs or have been edited.

    The summary goes first and comes back last, so a folder that has one holds a whole run.
    """
    with ExitStack() as renames:
        names = sorted(results, key=lambda name: name != SUMMARY_NAME)
        partials = {name: renames.enter_context(atomic_path(folder / name)) for name in names}
        for name, content in results.items():
            _writer(content)(partials[name])
        check_results(folder, results, guard)  # again, since a file may have been edited during the run
        unwanted = [path for path in stale if guard.may_delete(path, folder)]
        record = {name: digests for name, digests in read_record(folder).items() if (folder / name).exists()}
        for name, path in partials.items():
            # The earlier file stays on record, in case this run is killed between two renames.
            record[name] = [file_digest(version) for version in (path, folder / name) if version.exists()]
        write_text(folder / RECORD_NAME, json.dumps(record, indent=1))
        for path in (folder / SUMMARY_NAME, *unwanted):
            path.unlink(missing_ok=True)


def _writer(content: Content) -> Callable[[Path], None]:
    if isinstance(content, str):
        return partial(write_text, text=content)
    return content if callable(content) else partial(write_table, columns=content[0], rows=content[1])
