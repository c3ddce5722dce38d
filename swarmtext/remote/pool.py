"""The connection to a Dask scheduler, and which of its workers can take work now.

Dask holds back a worker that is short of memory, or is retiring. That worker finishes its task, but starts no other.
"""

import logging
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import Any

import dask.config
from distributed import Client

from swarmtext.backends import choose_backend
from swarmtext.backends.gpu.probe import first_line, gpu_problem
from swarmtext.errors import InputError, WorkersLost

CONNECT_SECONDS, _CLOSE_SECONDS = 5.0, 2.0
FIRST_WORKER_SECONDS = 5.0
RETURN_SECONDS = 30.0  # to wait after losing the last worker, which a nanny may restart
ANSWER_SECONDS = 30.0
POLL_SECONDS = 0.25
_STATE_SECONDS = 3.0  # for a held worker to say what it is doing; the others get no new task meanwhile


class _BoundedClient(Client):
    def start(self, **settings: Any) -> None:
        """Dask's own timeout leaves out the handshake, so a port that accepts and stays silent would hang it."""
        try:
            super().start(callback_timeout=1.5 * CONNECT_SECONDS, **settings)
        except BaseException:
            self.hang_up()
            raise

    def hang_up(self) -> None:
        with suppress(OSError):
            self.close(timeout=_CLOSE_SECONDS)

    def __del__(self) -> None:
        """Dask would try to close again as Python exits, and then wait for a thread that has gone."""


@contextmanager
def open_client(address: str) -> Iterator[Client]:
    with ExitStack() as stack:
        # Dask would log tracebacks for faults that are mended here, or reported in one line.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):  # it gives each a level
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        # Warm starts and batches of texts are meant to travel inside their tasks.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
        try:
            client = _BoundedClient(address, timeout=CONNECT_SECONDS, set_as_default=False, name="swarmtext")
        except Exception as error:  # the address's parser, the socket and TLS each raise their own types
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({_root_cause(error).rstrip('.')})."
            ) from error
        stack.callback(client.hang_up)
        yield client


def _root_cause(error: Exception) -> str:
    """Dask reports a refused connection, and a rejected certificate, as a timeout."""
    cause = error.__cause__
    return _root_cause(cause) if isinstance(cause, OSError) and str(cause) else first_line(error)


# These three run on a worker.
def check_backend(name: str) -> None:
    # The others cannot fail. A GPU's first checks outlast the wait for this answer, so they run with the first task.
    if name == "gpu" and gpu_problem():
        choose_backend(name)


def is_busy(dask_worker: Any) -> bool:
    return bool(dask_worker.state.executing_count)


def has_started(key: Hashable, dask_worker: Any) -> bool:
    task = dask_worker.state.tasks.get(key)
    return task is not None and task.state in ("executing", "memory", "error")


class WorkerPool:
    """A worker is checked when it is first seen. One that fails at the start is refused, and a later one left out."""

    def __init__(self, client: Client, address: str, backend: str) -> None:
        self._client, self._address, self._backend = client, address, backend
        self._statuses: dict[str, str] = {}  # Dask's own, of the workers that are fit
        self._started: dict[str, Hashable] = {}  # the last task that a held worker was seen to have started
        self._asked = 0.0
        self.unfit: dict[str, str] = {}  # the reason, by address
        deadline = time.monotonic() + FIRST_WORKER_SECONDS
        try:
            self.refresh()
            while not (self._statuses or self.unfit):
                if time.monotonic() >= deadline:
                    raise InputError(
                        f"The Dask scheduler at {address} has no workers that can take work. "
                        f"Start one with: dask worker {address}"
                    )
                time.sleep(POLL_SECONDS)
                self.refresh()
        except WorkersLost as error:
            raise InputError(str(error)) from error
        if self.unfit:
            worker, reason = min(self.unfit.items())
            raise InputError(f"The Dask worker at {worker} cannot be used. {reason}")

    def ready(self) -> set[str]:
        """The workers that can start a task now, if any."""
        if time.monotonic() - self._asked > POLL_SECONDS:
            self.refresh()
        return set(self._statuses) - self.held()

    def held(self) -> set[str]:
        """The workers that Dask held back at the last refresh."""
        return {worker for worker, status in self._statuses.items() if status != "running"}

    def has_started(self, worker: str, key: Hashable) -> bool:
        """For a held worker. Silence counts as yes, since a task can keep its worker from answering."""
        if self._started.get(worker) == key:
            return True
        answer = self._ask(worker, partial(has_started, key), _STATE_SECONDS)
        if answer is True:
            self._started[worker] = key
        return answer is not False

    def wait_for_one(self) -> None:
        """Returns once a worker is ready. The time does not run while a held one runs a task that may free memory."""
        since = time.monotonic()
        while not self.ready():
            if any(self._ask(worker, is_busy, _STATE_SECONDS) is not False for worker in self.held()):
                since = time.monotonic()
            elif time.monotonic() - since >= RETURN_SECONDS:
                raise WorkersLost(self._why_none_is_ready())
            time.sleep(POLL_SECONDS)

    def recheck(self, worker: str) -> None:
        """The worker is checked again, since another process may have taken its address."""
        self._statuses.pop(worker, None)

    def refresh(self) -> None:
        client = self._client
        try:
            workers = client.sync(client.scheduler.identity, n_workers=-1, callback_timeout=ANSWER_SECONDS)["workers"]
        except Exception as error:  # a client that has closed itself raises several types
            raise self._silence() from error
        self._statuses = {
            worker: facts["status"]
            for worker, facts in workers.items()
            if worker in self._statuses or (facts["status"] in ("running", "paused") and self._admit(worker))
        }
        self._asked = time.monotonic()

    def _admit(self, worker: str) -> bool:
        if worker in self.unfit:
            return False
        ours = version("swarmtext")
        # The standard library's own function, which a worker without swarmtext can unpickle.
        answer = self._ask(worker, partial(version, "swarmtext"), ANSWER_SECONDS)
        if answer == ours:
            answer = self._ask(worker, partial(check_backend, self._backend), ANSWER_SECONDS)
        if isinstance(answer, PackageNotFoundError):
            self.unfit[worker] = f"It has no swarmtext. Install version {ours} there."
        elif isinstance(answer, str):
            self.unfit[worker] = f"It has swarmtext {answer}, and this is {ours}. Install one version on both."
        elif answer is not None and not isinstance(answer, OSError):  # OSError means that it has just gone
            self.unfit[worker] = str(answer)
        return answer is None

    def _ask(self, worker: str, question: Callable[..., Any], seconds: float) -> Any:
        """What the function returns or raises on the worker."""
        try:
            return self._client.run(question, workers=[worker], on_error="return", callback_timeout=seconds)[worker]
        except TimeoutError:
            return InputError(f"It gave no answer in {seconds:g} s.")
        except Exception as error:
            raise self._silence() from error

    def _silence(self) -> WorkersLost:
        return WorkersLost(f"The Dask scheduler at {self._address} no longer answers.")

    def _why_none_is_ready(self) -> str:
        if "paused" in self._statuses.values():
            return (
                f"The Dask workers at {self._address} have been idle and paused for lack of memory for "
                f"{RETURN_SECONDS:g} s. Restart them, with a higher --memory-limit."
            )
        return f"The Dask scheduler at {self._address} has had no worker for {RETURN_SECONDS:g} s."
