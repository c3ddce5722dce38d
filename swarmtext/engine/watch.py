"""How a caller follows, limits, resumes and spreads a fit, without the engine doing any I/O."""

import hashlib
import json
import time
from collections.abc import Callable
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
    progress: Callable[[str, int, int], None] | None = None  # stage, steps done, steps in all
    deadline: float | None = None  # on the clock of time.monotonic
    checkpoints: Checkpoints | None = None
    workers: Workers | None = None

    def report(self, stage: str, done: int, total: int) -> None:
        if self.progress is not None:
            self.progress(stage, done, total)

    def out_of_time(self) -> bool:
        return self.deadline is not None and time.monotonic() >= self.deadline

    def tied_to(self, *settings_and_data: Any) -> "Watch":
        """The same watch, with checkpoints that a fit with other settings or data never finds."""
        if self.checkpoints is None:
            return self
        return replace(self, checkpoints=_Prefixed(self.checkpoints, fingerprint(*settings_and_data)))

    def remember(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        """The stored result, or a fresh one. A seeded search that replays these results retraces its steps."""
        arrays = None if self.checkpoints is None else self.checkpoints.get(key)
        if arrays is None:
            arrays = compute()
            if self.checkpoints is not None:
                self.checkpoints[key] = arrays
        return arrays


@dataclass
class _Prefixed:
    checkpoints: Checkpoints
    prefix: str

    def get(self, key: str) -> Arrays | None:
        return self.checkpoints.get(f"{self.prefix} {key}")

    def __setitem__(self, key: str, arrays: Arrays) -> None:
        self.checkpoints[f"{self.prefix} {key}"] = arrays


def fingerprint(*parts: Any) -> str:
    """A part is an array, a CSR matrix, anything with a `digest`, or else suits JSON or `str`."""

    def plain(part: Any) -> Any:
        if isinstance(part, np.ndarray):
            return part.shape, hashlib.sha256(np.ascontiguousarray(part).data).hexdigest()
        return (
            [part.data, part.indices, part.indptr]
            if hasattr(part, "indptr")
            else getattr(part, "digest", None) or str(part)
        )

    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=plain).encode()).hexdigest()
