"""What lives on a worker."""

import pickle
from collections.abc import Callable, Hashable
from typing import Any

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Backend
from swarmtext.backends.gpu.probe import gpu_problem
from swarmtext.engine.watch import Built


def check_backend(name: str) -> None:
    # The others cannot fail. A GPU's first checks outlast the wait for this answer, so they run with the first task.
    if name == "gpu" and gpu_problem():
        choose_backend(name)


def is_busy(dask_worker: Any) -> bool:
    return bool(dask_worker.state.executing_count)


def has_started(key: Hashable, dask_worker: Any) -> bool:
    task = dask_worker.state.tasks.get(key)
    return task is not None and task.state in ("executing", "memory", "error")


class WorkerSite:
    """One worker's copy of the shared data. Dask frees it when the run ends, however it ends."""

    def __init__(self, shared: Any, backend_name: str) -> None:
        self.shared, self._backend_name = shared, backend_name
        self._latest: dict[Hashable, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker that is short of memory pickles this to its disk, and what was built need not go too."""
        return type(self), (self.shared, self._backend_name)

    @property
    def backend(self) -> Backend:
        return choose_backend(self._backend_name)

    def keep(self, key: Hashable, build: Callable[[], Built]) -> Built:
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = build()
        return self._latest[key]

    def __call__(self, order: bytes) -> tuple[str, bytes]:
        """Both ways as bytes, so that the scheduler needs no swarmtext and Dask looks for no keys in users' text."""
        function, task = pickle.loads(order)
        return self.backend.name, pickle.dumps(function(self, task))
