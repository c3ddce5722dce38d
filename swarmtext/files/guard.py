"""The one check before any result is written: no input, and no one's edits, may be lost."""

import hashlib
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.lists import read_topic_names
from swarmtext.files.model_file import MODEL_NAME

SUMMARY_NAME = "summary.json"
NAMES_NAME = "names.csv"
RECORD_NAME = ".swarmtext.json"  # in a run's folder: the digests that each of its files had when it was written
RUN_TABLES = {"cluster": ("clusters.csv", NAMES_NAME, "incidents.csv"), "train": ("suspects.csv", "conflicts.csv")}


class Guard:
    """`force` allows an earlier result to be replaced. `option` is the one that names the destination.

    `carried` is the digest of a names.csv whose names the new results hold too.
    """

    def __init__(
        self, inputs: Iterable[Path | None], force: bool, option: str = "--out", carried: str | None = None
    ) -> None:
        self.force, self._option, self._carried = force, option, carried
        self._inputs = {identity: path for path in inputs if path and (identity := _identity(path))}

    def check(self, result: Path, run_folder: Path | None = None) -> None:
        """A file of `run_folder` is replaced only if a run wrote it, since the user did not name it."""
        check_writable(result.parent)
        target = Path(os.path.realpath(result))
        for place in (target, *target.parents):
            if (identity := _identity(place)) and (covered := self._inputs.get(identity)):
                harm = "replace" if place == target else "become part of"
                raise InputError(
                    f"The result {result} would {harm} the input {covered}. Choose another {self._option}."
                )
        if not result.exists():
            return
        folder, path = (run_folder, result) if run_folder else (target.parent, target)
        if (run_folder or _is_of_a_run(path)) and not self._is_spare(path, folder):
            raise InputError(
                f"{result} has been edited, holds your topic names, or was not written by a run in that folder. "
                f"Even --force does not replace it: move it away, or choose another {self._option}."
            )
        if not self.force:
            raise InputError(
                f"{result} already exists. Choose another {self._option}, or add --force to replace it, and lose "
                "any changes that you have made to it."
            )

    def may_delete(self, path: Path, run_folder: Path) -> bool:
        return _identity(path) not in self._inputs and self._is_spare(path, run_folder)

    def _is_spare(self, path: Path, folder: Path) -> bool:
        """A person typed the names that a run has carried over, and may have no other copy."""
        if path.name != NAMES_NAME or not path.is_file():
            return is_as_written(path, folder)
        return file_digest(path) == self._carried or (is_as_written(path, folder) and not read_topic_names(path))


def _is_of_a_run(path: Path) -> bool:
    is_table = path.name in chain(*RUN_TABLES.values()) and path.with_name(MODEL_NAME).exists()
    return is_table or path.name in read_record(path.parent)


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"Cannot write into {folder}: {nearest} is a file, not a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {folder}: you have no permission to write in {nearest}.")


def read_record(folder: Path) -> dict[str, list[str]]:
    with suppress(OSError, ValueError, TypeError):  # a damaged record counts as empty
        return {name: list(digests) for name, digests in dict(json.loads((folder / RECORD_NAME).read_bytes())).items()}
    return {}


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def is_as_written(path: Path, folder: Path) -> bool:
    if not path.is_file():
        return False
    if (folder / RECORD_NAME).exists():
        return file_digest(path) in read_record(folder).get(path.relative_to(folder).as_posix(), ())
    # Releases up to 0.2.0 kept no record, but wrote the model or the study first and the summary last.
    first = next(filter(Path.exists, (folder / MODEL_NAME, folder / "cells" / "study.json")), None)
    last = folder / SUMMARY_NAME
    return bool(first and last.exists() and first.stat().st_mtime <= path.stat().st_mtime <= last.stat().st_mtime)


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name of a file, and for standard input that comes from it."""
    with suppress(OSError, ValueError):
        status = os.fstat(sys.stdin.fileno()) if str(path) == "-" else path.stat()
        return status.st_dev, status.st_ino
    return None
