"""Which of a cluster's workers can take work now."""

import time
from functools import partial
from importlib.metadata import PackageNotFoundError, version

from distributed import Client

from swarmtext.errors import InputError, WorkersLost
from swarmtext.remote.site import check_backend

FIRST_WORKER_SECONDS = 5.0
RETURN_SECONDS = 30.0  # for which a run outlasts its last worker, which a nanny may be starting again
ANSWER_SECONDS = 30.0
POLL_SECONDS = 0.25


class Roster:
    """A worker is checked when it is first seen. One that fails at the start is refused, and a later one left out."""

    def __init__(self, client: Client, address: str, backend: str) -> None:
        self._client, self._address, self._backend = client, address, backend
        self._fit: set[str] = set()
        self._asked = 0.0
        self.unfit: dict[str, str] = {}  # the reason, by address
        try:
            if not self._wait_for_workers(FIRST_WORKER_SECONDS, until_any_answers=True):
                raise InputError(
                    f"The Dask scheduler at {address} has no workers that can take work. "
                    f"Start one with: dask worker {address}"
                )
        except WorkersLost as error:
            raise InputError(str(error)) from error
        if self.unfit:
            worker, reason = min(self.unfit.items())
            raise InputError(f"The Dask worker at {worker} cannot be used. {reason}")

    def ready(self) -> set[str]:
        """The addresses of one worker or more."""
        is_stale = not self._fit or time.monotonic() - self._asked > POLL_SECONDS
        if is_stale and not self._wait_for_workers(RETURN_SECONDS):
            raise WorkersLost(f"The Dask scheduler at {self._address} has had no worker for {RETURN_SECONDS:g} s.")
        return set(self._fit)

    def doubt(self, worker: str) -> None:
        """Has it checked again: another process may have taken its address."""
        self._fit.discard(worker)

    def _wait_for_workers(self, seconds: float, until_any_answers: bool = False) -> bool:
        deadline = time.monotonic() + seconds
        while True:
            self._refresh()
            if self._fit or (until_any_answers and self.unfit):
                return True
            if time.monotonic() >= deadline:
                return False
            time.sleep(POLL_SECONDS)

    def _refresh(self) -> None:
        client = self._client
        try:
            # Unlike `Client.nthreads`, this leaves out workers that are closing, or paused for lack of memory.
            running = set(client.sync(client.scheduler.ncores_running, callback_timeout=ANSWER_SECONDS))
            self._fit &= running
            for worker in running - self._fit - set(self.unfit):
                self._admit(worker)
        except Exception as error:  # a client that has closed itself raises several types
            raise WorkersLost(f"The Dask scheduler at {self._address} no longer answers.") from error
        self._asked = time.monotonic()

    def _admit(self, worker: str) -> None:
        ask = partial(self._client.run, workers=[worker], on_error="return", callback_timeout=ANSWER_SECONDS)
        ours = version("swarmtext")
        try:
            # The standard library's own function, which a worker without swarmtext can unpickle.
            answer = ask(version, "swarmtext")[worker]
            if answer == ours:
                answer = ask(check_backend, self._backend)[worker]
        except TimeoutError:
            answer = InputError(f"It gave no answer in {ANSWER_SECONDS:g} s.")
        if answer is None:
            self._fit.add(worker)
        elif isinstance(answer, PackageNotFoundError):
            self.unfit[worker] = f"It has no swarmtext. Install version {ours} there."
        elif isinstance(answer, str):
            self.unfit[worker] = f"It has swarmtext {answer}, and this is {ours}. Install one version on both."
        elif not isinstance(answer, OSError):  # which means that it has just gone
            self.unfit[worker] = str(answer)
