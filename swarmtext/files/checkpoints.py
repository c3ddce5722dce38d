"""Finished pieces of a run, a file each, so that a killed run can carry on."""

import hashlib
from contextlib import suppress
from pathlib import Path

from swarmtext import __version__
from swarmtext.errors import InputError
from swarmtext.files.arrays import DAMAGE, Arrays, read_arrays, write_arrays
from swarmtext.files.atomic import atomic_path

STAMP_NAME = "fingerprint"


def holds_unfinished_run(folder: Path) -> bool:
    return (folder / STAMP_NAME).is_file()


class FolderCheckpoints:
    """`fingerprint` stands for the data and the settings.

    Earlier pieces are discarded without `resume`, and if another release wrote them: its search may differ.
    """

    def __init__(self, folder: str | Path, fingerprint: str, resume: bool) -> None:
        self.folder = Path(folder)
        self._stamp = self.folder / STAMP_NAME
        release = f"{__version__} ".encode()
        if resume and self._stamp.is_file() and (stamp := self._stamp.read_bytes()).startswith(release):
            if stamp != release + fingerprint.encode():
                raise InputError(
                    f"Cannot resume from {self.folder}: the data or the settings have changed since that run. "
                    "Repeat its command, or start again with --force in place of --resume."
                )
            return
        self.clear()
        with atomic_path(self._stamp) as partial:
            partial.write_bytes(release + fingerprint.encode())

    def get(self, key: str) -> Arrays | None:
        try:
            return read_arrays(self._path(key))
        except DAMAGE:  # a piece that is missing or damaged is computed again
            return None

    def __setitem__(self, key: str, arrays: Arrays) -> None:
        write_arrays(self._path(key), arrays)

    def clear(self) -> None:
        """Removes the checkpoints, and their folder unless it holds something else."""
        # The stamp goes first: pieces without one are never trusted.
        for pattern in (self._stamp.name, "piece-*.npz", ".partial-*"):
            for path in self.folder.glob(pattern):
                path.unlink()
        with suppress(OSError):
            self.folder.rmdir()

    def _path(self, key: str) -> Path:
        return self.folder / f"piece-{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
