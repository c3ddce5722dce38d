"""What the rest of the code sees of a cluster. It imports without Dask."""

import pickle
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any, NamedTuple, Protocol, TypeVar

from swarmtext.backends import BACKENDS, choose_backend
from swarmtext.backends.base import Backend
from swarmtext.errors import InputError, check_choice

Built = TypeVar("Built")


class WorkerContext:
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
        """What `build` gives, kept for later tasks until one asks for another key."""
        if key not in self._latest:
            self._latest.clear()
            self._latest[key] = build()
        return self._latest[key]

    def __call__(self, order: bytes) -> tuple[str, bytes]:
        """Both ways as bytes, so that the scheduler needs no swarmtext and Dask looks for no keys in users' text."""
        function, task = pickle.loads(order)
        return self.backend.name, pickle.dumps(function(self, task))


class Finished(NamedTuple):
    position: int  # among the tasks
    result: Any
    worker: str
    backend: str


class Workers(Protocol):
    """Other processes, on any machine. `swarmtext.connect` gives those of a Dask cluster."""

    def count(self) -> int: ...

    def map(
        self, function: Callable[[WorkerContext, Any], Any], shared: Any, tasks: Iterable[Any], in_order: bool = False
    ) -> Iterator[Finished]:
        """Runs each task, taking them as workers come free. Calls in a row with one `shared` object send it once."""

    def account(self) -> tuple[list[dict[str, Any]], list[str]]:
        """What each worker has done so far, and notes on any trouble."""


def with_workers(summary: dict[str, Any], workers: Workers | None) -> dict[str, Any]:
    if workers is None:
        return summary
    used, notes = workers.account()
    return summary | {"workers": used, "notes": [*summary["notes"], *notes]}


@contextmanager
def connect(address: str, backend: str = "auto") -> Iterator[Workers]:
    """The workers of the Dask scheduler at `address`, for `Watch(workers=...)`. Each opens `backend` for itself.

    A tls:// address takes its certificates from Dask's configuration. Leaving the block frees all that was sent.
    """
    check_choice("backend", backend, BACKENDS)
    if not isinstance(address, str) or not address.strip():  # given None, Dask would start a cluster of its own
        raise InputError(f"The scheduler's address must be like tcp://127.0.0.1:8786; got {address!r}.")
    if find_spec("distributed") is None:
        raise InputError('A scheduler needs the extra "dask": pip install ".[dask]" in the checkout.')
    from swarmtext.remote.pool import open_client
    from swarmtext.remote.workers import DaskWorkers

    with open_client(address) as client:
        yield DaskWorkers(client, address, backend)
