"""How a caller follows, limits and resumes a fit, without the engine doing any I/O."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

Arrays = dict[str, np.ndarray]


class Checkpoints(Protocol):
    """Finished pieces of work, by a key of letters, digits, spaces and hyphens."""

    def get(self, key: str) -> Arrays | None: ...

    def __setitem__(self, key: str, arrays: Arrays) -> None: ...


@dataclass
class Watch:
    progress: Callable[[str, int, int], None] | None = None  # stage, steps done, steps in all
    deadline: float | None = None  # on the clock of time.monotonic
    checkpoints: Checkpoints | None = None

    def report(self, stage: str, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(stage, done, total)

    def out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The stored result, or a fresh one. A seeded search that replays these results retraces its steps."""
        arrays = None if self.checkpoints is None else self.checkpoints.get(key)
        if arrays is None:
            arrays = compute()
            if self.checkpoints is not None:
                self.checkpoints[key] = arrays
        return arrays
