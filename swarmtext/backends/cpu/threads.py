"""Runs functions that release the interpreter's lock, as compiled ones and NumPy's do, on all the cores we may use."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

Task = TypeVar("Task")
Result = TypeVar("Result")

# Numba's own rule, without the wait for Numba to load.
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_ASKED = os.environ.get("NUMBA_NUM_THREADS", "").strip()
THREADS = max(1, int(_ASKED)) if _ASKED.isdecimal() else _CORES


def in_threads(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    tasks = list(tasks)
    if len(tasks) < 2:
        return list(map(function, tasks))
    # Tasks differ widely in length, and a pool hands them out as threads come free, which `prange` does not.
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, tasks))


def in_background(work: Callable[[], Result]) -> Callable[[], Result]:
    if THREADS == 1:
        return work
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future.result


def row_blocks(rows: int) -> list[slice]:
    size = max(1, -(-rows // (4 * THREADS)))
    return [slice(first, first + size) for first in range(0, rows, size)]


def even_blocks(sizes: np.ndarray, size: int) -> list[slice]:
    """At least one run of rows, each with `sizes` that sum to about `size`, whatever the number of threads."""
    cuts = np.flatnonzero(np.diff((np.cumsum(sizes) - sizes) // size)) + 1
    return [slice(*ends) for ends in pairwise([0, *cuts.tolist(), len(sizes)])]
