"""Refuses an input that the free memory cannot hold, well before it has been read."""

from collections.abc import Callable, Sequence
from itertools import chain

from swarmtext.errors import InputError
from swarmtext.files.table import Row

FREE_SHARE = 0.5  # the rest is for the work on what was read
SAMPLE_BYTES = 2**26
ROW_BYTES, CELL_BYTES, PADDING_BYTES = 88, 8, 8  # a tuple and its places in the corpus's lists; a pointer; a string's


def check_room(name: str, needed: float, free: int | None = None) -> None:
    free = _free_memory() if free is None else free
    if needed > FREE_SHARE * free:
        raise InputError(
            f"{name} is too large for the free memory. Reading it takes about {needed / 2**20:,.0f} MiB, and may use "
            f"half of the {free / 2**20:,.0f} MiB that is free. Use fewer rows or columns, or free some memory. "
            "For predict and evaluate, a CSV, JSON Lines or Parquet file may have any size."
        )


class Forecast:
    """Scales what the first part of an input takes in memory up to the whole of it."""

    def __init__(self, name: str, share_read: Callable[[], float]) -> None:
        self._name, self._share_read, self._free = name, share_read, _free_memory()
        self._step = min(SAMPLE_BYTES, self._free // 16)  # the very first rows may be unlike the rest
        self._held = self._checked = 0

    def add(self, size: int) -> None:
        self._held += size
        if self._held > self._checked + self._step:
            self._checked = self._held
            check_room(self._name, self._held / (self._share_read() or 1), self._free)


def bytes_held(rows: Sequence[Row]) -> int:
    strings = list(filter(None, chain.from_iterable(rows)))  # all empty cells are one object
    cells = sum(map(str.__sizeof__, strings)) + PADDING_BYTES * len(strings)
    return cells + CELL_BYTES * sum(map(len, rows)) + ROW_BYTES * len(rows)


def _free_memory() -> int:
    from swarmtext.backends.cpu.memory import free_host_memory  # streaming never needs psutil

    return free_host_memory()
