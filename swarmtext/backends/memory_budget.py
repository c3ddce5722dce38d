"""Every decision that depends on the free memory: how large a piece of work may be, and when to refuse it.

The sizes are in bytes. They are measured peaks, rounded up.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from swarmtext.errors import InputError

if TYPE_CHECKING:
    from swarmtext.backends.base import Backend

_MIB = 2**20


def free_on_host() -> int:
    from swarmtext.backends.cpu.memory import free_host_memory  # streaming predictions never load psutil

    return free_host_memory()


def _require(what: str, needed: float, free: int, remedy: str) -> None:
    if needed > free:
        raise InputError(
            f"{what} needs about {needed / _MIB:,.0f} MiB of memory, and {free / _MIB:,.0f} MiB is free. {remedy}"
        )


# Reading may use half of the free memory, which leaves the rest for the work on what was read.
_READING_SHARE, _READ_BETWEEN_CHECKS = 0.5, 64 * _MIB
_RECORD, _CELL, _STRING_PADDING = 88, 8, 8  # a tuple and its places in the corpus's lists; a pointer; a string's


def check_reading(name: str, needed: float, free: int | None = None) -> None:
    free = free_on_host() if free is None else free
    if needed > _READING_SHARE * free:
        raise InputError(
            f"{name} is too large for the free memory. Reading it takes about {needed / _MIB:,.0f} MiB, and may use "
            f"half of the {free / _MIB:,.0f} MiB that is free. Use fewer rows or columns, or free some memory. "
            "For predict and evaluate, a CSV, JSON Lines or Parquet file may have any size."
        )


class ReadingForecast:
    """Refuses an input early, by scaling what its first part takes up to the whole."""

    def __init__(self, name: str, share_read: Callable[[], float]) -> None:
        self._name, self._share_read, self._free = name, share_read, free_on_host()
        self._step = min(_READ_BETWEEN_CHECKS, self._free // 16)  # the very first rows may be unlike the rest
        self._held = self._checked = 0

    def add(self, size: int) -> None:
        self._held += size
        if self._held > self._checked + self._step:
            self._checked = self._held
            check_reading(self._name, self._held / (self._share_read() or 1), self._free)


def bytes_held(rows: Sequence[Sequence[str]]) -> int:
    strings = list(filter(None, chain.from_iterable(rows)))  # all empty cells are one object
    cells = sum(map(str.__sizeof__, strings)) + _STRING_PADDING * len(strings)
    return cells + _CELL * sum(map(len, rows)) + _RECORD * len(rows)


# Training a router. The distances, the search and a linear model's weights may each use half of the free memory.
_LIBRARIES, _ROW = 200 * _MIB, 500  # the compiler and a small search; a row's folds and groups
_CHARACTER, _ENTRY, _MOST_ENTRIES_A_CHARACTER, _ENCODER_ENTRIES = 16, 64, 10, 400  # an entry is a row's n-gram
# For each row and class: a held-out probability, the solver's state, a candidate's solution, and the warm starts.
_PROBABILITY, _SOLVER_STATE, _SOLUTION, _WARM_STARTS = 48, 400, 80, 1200
_WEIGHT = 12  # of a linear model, for each column and class
_LEAST_SEARCH_ROWS, _LEAST_FOR_WEIGHTS, _LEAST_POPULATION = 200, 32 * _MIB, 20
MOST_KERNEL_ROWS = 16_000
_POOL_CHARACTER, _POOL_PAIR, _MOST_POOL_CHARACTERS = 200, 16, 6_000_000


def ngram_views(
    rows: int, classes: int, characters: int, has_encoder: bool, count_entries: Callable[[], Sequence[float]]
) -> int | None:
    """How many n-gram views fit, or None if any number does. `count_entries` estimates each view's entries."""
    free = free_on_host()
    needed = _LIBRARIES + _CHARACTER * characters
    needed += rows * (_ROW + _PROBABILITY * classes + _ENTRY * _ENCODER_ENTRIES * has_encoder)
    if needed + _ENTRY * _MOST_ENTRIES_A_CHARACTER * characters <= free:
        return None
    entries = count_entries()
    remedy = "Use fewer rows or classes, or free some memory."
    _require(f"Training on these {rows:,} rows", needed + _ENTRY * entries[0], free, remedy)
    return sum(needed + _ENTRY * sum(entries[: view + 1]) <= free for view in range(len(entries)))


def pool_texts(characters: float, labelled: int) -> int:
    """How many unlabelled texts of this mean length may join a training. Long ones are limited for time too."""
    each = _SAMPLED_DOCUMENT + _POOL_CHARACTER * characters + _POOL_PAIR * labelled
    return int(min(free_on_host() / 2 / each, _MOST_POOL_CHARACTERS / characters))


def kernel_rows(classes: int, by_library: bool, backend: "Backend") -> int:
    """How many rows an RBF SVM can be fitted to. A library's solver makes a float64 copy of the kernel."""
    return min(MOST_KERNEL_ROWS, _most_rows(2 * by_library, _SOLVER_STATE * classes, backend))


def search_rows(views: int, classes: int, population: int, backend: "Backend") -> int:
    row = (_WARM_STARTS + _SOLUTION * max(population, _LEAST_POPULATION)) * classes
    return min(MOST_KERNEL_ROWS, max(_LEAST_SEARCH_ROWS, _most_rows(views, row, backend)))


def _most_rows(matrices: int, row: int, backend: "Backend") -> int:
    """Solves for n in: a kernel, its copy and these other matrices (n by n, float32) + n rows = half the memory."""
    pair = 4 * (matrices + 2)
    return int(((row**2 + 2 * pair * backend.free_memory()) ** 0.5 - row) / (2 * pair))


def linear_columns(classes: int) -> int:
    return max(free_on_host() // 2, _LEAST_FOR_WEIGHTS) // (_WEIGHT * classes)


def check_all_distances(name: str, rows: int, views: int, backend: "Backend") -> None:
    """A comparison holds each view's distances twice (all rows, the training rows), and two kernels."""
    what = f"Holding the distances between the {rows:,} documents of {name}"
    _require(what, 4 * (2 * views + 2) * rows**2, backend.free_memory(), "Compare on a sample of it.")


_MOST_FOR_A_THREAD, _GPU_SHARE = 512 * _MIB, 0.7


def fits_a_kernel_in_each_thread(rows: int, threads: int) -> bool:
    return 8 * rows**2 * threads <= min(free_on_host(), _MOST_FOR_A_THREAD * threads)


def kernels_at_once(rows: int, reserved: int, backend: "Backend") -> int:
    """How many trials' kernel matrices fit on a GPU beside `reserved` bytes."""
    return max(1, int((_GPU_SHARE * backend.free_memory() - reserved) // (4 * rows * rows)))


# Finding topics.
_TOPICS_SHARE, _SMALLEST_SAMPLE = 0.8, 1000
_DOCUMENT = 160  # of the whole input: its copies, its cluster and its reason for review
_SAMPLED_DOCUMENT, _SAMPLED_DOCUMENT_AND_CLUSTER, _SAMPLED_CHARACTER, _TERM_AND_CLUSTER = 6000, 36, 50, 40
_SIMILARITY = 128  # in a block of the neighbour search, if all of them tie
_MASK_BIT, _MASK_SCORE = 48, 24  # with its velocity and random draws; of a document under a fly and its young
_LINKED_ENTRY, _LINKED_ENTRY_ON_DEVICE = 90, 24  # in the search for incidents
_KMEANS_ENTRY = 12  # dense float32 rows, and the library's copies


def sample_size(most: int, documents: int, characters: int, k: int, backend: "Backend") -> int:
    """`most`, halved until it fits. Halving lets the free memory vary a little without changing the result."""
    arrays = _SAMPLED_DOCUMENT + _SAMPLED_DOCUMENT_AND_CLUSTER * k
    words = _SAMPLED_CHARACTER * characters / max(documents, 1)
    size, on_host, on_device = most, free_on_host(), backend.free_memory()
    while True:
        drawn = min(size, documents)
        places = (_DOCUMENT * documents + drawn * (arrays + words), on_host), (drawn * arrays, on_device)
        needed, free = max(places, key=lambda place: place[0] / _TOPICS_SHARE - place[1])
        if needed <= _TOPICS_SHARE * free or size // 2 < _SMALLEST_SAMPLE:
            remedy = "Use fewer or shorter ones, or free some memory."
            _require(f"Clustering {documents:,} documents", needed / _TOPICS_SHARE, free, remedy)
            return size
        size //= 2


def check_topics(terms: int, k: int) -> None:
    what, needed = f"Clustering {terms:,} terms into up to {k:,} topics", _TERM_AND_CLUSTER * terms * k
    _require(what, needed / _TOPICS_SHARE, free_on_host(), "Use a smaller k, or free some memory.")


def fits_incidents(entries: int, backend: "Backend") -> bool:
    """An entry is one term of one distinct document."""
    return _LINKED_ENTRY * entries <= free_on_host() and _LINKED_ENTRY_ON_DEVICE * entries <= backend.free_memory()


def similarities_at_once(backend: "Backend") -> int:
    return min(backend.block_cells, backend.free_memory() // _SIMILARITY)


def check_population(population: int, shape: tuple[int, int], backend: "Backend") -> None:
    documents, terms = shape
    what, needed = f"A population of {population:,} on {terms:,} terms", _MASK_BIT * terms + _MASK_SCORE * documents
    _require(what, population * needed, backend.free_memory(), "Choose a smaller population.")


def check_subsets(population: int, size: int, backend: "Backend") -> None:
    """Each candidate has a float64 matrix among its columns, and the solver's copy of it."""
    what = f"A population of {population:,} on {size:,} features"
    _require(what, 16 * population * size**2, backend.free_memory(), "Choose a smaller population.")


def check_dense_kmeans(shape: tuple[int, int], backend: "Backend", remedy: str) -> None:
    documents, terms = shape
    what = f"The paper's K-means++ on {documents:,} documents and {terms:,} terms"
    _require(what, _KMEANS_ENTRY * documents * terms, backend.free_memory(), remedy)
