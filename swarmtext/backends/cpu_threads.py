"""Runs compiled functions, which release the interpreter's lock, on all the cores that we may use."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numba

Task = TypeVar("Task")
Result = TypeVar("Result")

# Follows the process's affinity, and NUMBA_NUM_THREADS where it is set.
THREADS: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def in_threads(function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    # Tasks differ widely in length, and a pool deals them out as threads come free, which `prange` does not.
    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(function, tasks))


def row_blocks(rows: int) -> list[slice]:
    size = max(1, -(-rows // (4 * THREADS)))
    return [slice(first, first + size) for first in range(0, rows, size)]
