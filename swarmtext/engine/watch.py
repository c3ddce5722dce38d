"""How a caller follows, limits, resumes and spreads a fit, without the engine doing any I/O."""

import hashlib
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from swarmtext.remote.connection import Workers

Arrays = dict[str, np.ndarray]


class Checkpoints(Protocol):
    """Finished pieces of work, by a key of letters, digits, spaces and hyphens."""

    def get(self, key: str) -> Arrays | None: ...

    def __setitem__(self, key: str, arrays: Arrays) -> None: ...


@dataclass
class Watch:
    progress: Callable[[str, int, int], None] | None = None  # stage, steps done, steps in all (0 if not known)
    deadline: float | None = None  # on the clock of time.monotonic
    checkpoints: Checkpoints | None = None
    workers: Workers | None = None
    prefix: str = ""  # of the checkpoints' keys

    def report(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self.progress is not None:
            self.progress(stage, done, total)

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.report(name, 0, 1)
        yield
        self.report(name, 1, 1)

    def out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def tied_to(self, *settings_and_data: Any) -> "Watch":
        """The same watch, with checkpoints that a fit with other settings or data never finds."""
        return self if self.checkpoints is None else replace(self, prefix=f"{fingerprint(*settings_and_data)} ")

    def recall(self, key: str) -> Arrays | None:
        """A seeded search that replays its stored results retraces its steps."""
        return None if self.checkpoints is None else self.checkpoints.get(self.prefix + key)

    def store(self, key: str, arrays: Arrays) -> Arrays:
        if self.checkpoints is not None:
            self.checkpoints[self.prefix + key] = arrays
        return arrays


def fingerprint(*parts: Any) -> str:
    """A hash of arrays, CSR matrices, JSON values and objects with a `digest`. Others count by their `str`."""

    def plain(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            return part.shape, hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()
        if hasattr(part, "indptr"):
            return part.data, part.indices, part.indptr
        return getattr(part, "digest", None) or str(part)

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=plain).encode()).hexdigest()
