"""Sends tasks to a cluster's workers, one at a time each, since a task uses all of a worker's cores or its GPU.

Each task is tied to a worker that holds a copy of the shared data. Left to itself, Dask would drop all but one copy
between two generations, send them again for the next, and could not replace the last if its worker died.
"""

import operator
import pickle
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from distributed import Client, Future, KilledWorker, wait

from swarmtext.errors import WorkersLost
from swarmtext.messages import translatable
from swarmtext.remote.connection import Finished, WorkerContext
from swarmtext.remote.pool import POLL_SECONDS, WorkerPool

MOST_ATTEMPTS = 4
_AHEAD_A_WORKER = 3  # tasks taken whose results have not been handed on
_TRANSFER_SECONDS = 300.0
_GONE = (CancelledError, KilledWorker, TimeoutError)


@dataclass
class _Task:
    index: int
    message: bytes
    losses: int = 0


class DaskWorkers:
    def __init__(self, client: Client, address: str, backend: str) -> None:
        self._client, self._backend, self._pool = client, backend, WorkerPool(client, address, backend)
        self._shared: Any = None
        self._contexts: dict[str, Future] = {}
        self._copies: Counter[str] = Counter()
        self._tasks: Counter[tuple[str, str]] = Counter()
        self._repeated = 0

    def count(self) -> int:
        """Paused workers count too: they are soon back, and fewer shares of the work would each need more memory."""
        return max(1, len(self._pool.ready() | self._pool.held()))

    def account(self) -> tuple[list[dict[str, Any]], list[str]]:
        used = [
            {"address": worker, "backend": backend, "tasks": tasks, "copies": self._copies[worker]}
            for (worker, backend), tasks in sorted(self._tasks.items())
        ]
        notes = [
            translatable("The Dask worker at {worker} was left out. {reason}", worker=worker, reason=why)
            for worker, why in self._pool.unfit.items()
        ]
        if self._repeated:
            notes.append(
                translatable(
                    "Tasks that were run again because their worker was lost: {count:,}.", count=self._repeated
                )
            )
        return used, notes

    def map(
        self, function: Callable[[WorkerContext, Any], Any], shared: Any, tasks: Iterable[Any], in_order: bool = False
    ) -> Iterator[Finished]:
        if shared is not self._shared:
            self._shared, self._contexts = shared, {}
        fresh = (_Task(index, pickle.dumps((function, task))) for index, task in enumerate(tasks))
        waiting: deque[_Task] = deque()
        running: dict[str, tuple[_Task, Future]] = {}
        finished: dict[int, Finished] = {}
        given = 0
        try:
            while True:
                ready = self._pool.ready()
                for worker, (order, future) in list(running.items()):
                    if self._is_under_way(worker, future, ready):
                        continue
                    del running[worker]
                    if result := self._collect(worker, order, future):
                        finished[order.index] = result
                    else:
                        ready.discard(worker)
                        waiting.append(order)
                # Idle workers are fed before the caller gets its turn, and only so far ahead that memory is bounded.
                for worker in sorted(ready - set(running)):
                    if not waiting and len(running) + len(finished) < _AHEAD_A_WORKER * len(ready):
                        waiting.extend(islice(fresh, 1))
                    if not waiting or (sent := self._submit(worker, waiting[0])) is None:
                        break  # after a failure, `ready` is out of date
                    running[worker] = waiting.popleft(), sent
                if finished and (not in_order or given in finished):
                    yield finished.pop(min(finished))
                    given += 1
                elif running:
                    with suppress(*_GONE), self._client.as_current():
                        wait([future for _, future in running.values()], POLL_SECONDS, return_when="FIRST_COMPLETED")
                else:
                    waiting.extend(islice(fresh, 0 if waiting else 1))
                    if not waiting:
                        return
                    self._pool.wait_for_one()
        finally:
            running.clear()  # Dask cancels a task once nothing refers to it

    def _is_under_way(self, worker: str, future: Future, ready: set[str]) -> bool:
        if future.status != "pending":
            return False
        return worker in ready or (worker in self._pool.held() and self._pool.has_started(worker, future.key))

    def _submit(self, worker: str, order: _Task) -> Future | None:
        """None if the worker has just paused or gone."""
        client = self._client
        try:
            if worker not in self._contexts:
                context = WorkerContext(self._shared, self._backend)
                # Without timeout=0, the scheduler would wait for a paused worker to resume.
                send = partial(
                    client.scatter, context, [worker], hash=False, direct=False, timeout=0, asynchronous=True
                )
                self._contexts[worker] = client.sync(send, callback_timeout=_TRANSFER_SECONDS)
                self._copies[worker] += 1
            return client.submit(operator.call, self._contexts[worker], order.message, workers=[worker], pure=False)
        except (OSError, KeyError, CancelledError):  # the scheduler raises KeyError for a worker that it has dropped
            self._pool.refresh()
            if worker not in self._pool.held():
                self._count_loss(worker, order)
            return None

    def _collect(self, worker: str, order: _Task, future: Future) -> Finished | None:
        """The result, or None if the task has to be sent again. A task's own exception is raised here."""
        if future.status in ("finished", "error"):
            with suppress(*_GONE):
                backend, answer = future.result(_TRANSFER_SECONDS)
                self._tasks[worker, backend] += 1
                return Finished(order.index, pickle.loads(answer), worker, backend)
        never_started = future.status == "pending" and worker in self._pool.held()
        future.release()  # or the worker would run it on resuming
        if not never_started:
            self._count_loss(worker, order)
        return None

    def _count_loss(self, worker: str, order: _Task) -> None:
        order.losses += 1
        if order.losses >= MOST_ATTEMPTS:
            raise WorkersLost(f"One task has lost {order.losses} Dask workers. Their logs may show a lack of memory.")
        self._contexts.pop(worker, None)
        self._pool.recheck(worker)
        self._repeated += 1
