"""How many rows a training can take in the free memory. Each part of it may use half."""

from swarmtext.backends.cpu.memory import free_host_memory
from swarmtext.routing.problem import TrainingSet

MOST_KERNEL_ROWS = 16_000
# The best settings hardly move past this many rows, while a trial's cost grows with their square.
SEARCH_ROWS = 3000
_LEAST_SEARCH_ROWS, _LEAST_WEIGHT_ROOM = 200, 2**25  # both within `_LIBRARY_BYTES`
# Bytes for a row and a class: in the audit's solver; for a fly's solution and score; in the stored warm starts.
_AUDIT_BYTES, _FLY_BYTES, _START_BYTES = 400, 80, 1200
# The same for all that is kept of the audit's answers, and for a column and a class of a linear model.
_ANSWER_BYTES, _WEIGHT_BYTES = 48, 12
_ROW_BYTES, _LIBRARY_BYTES = 500, 200 * 2**20  # a row's folds and groups; the compiler and a small search


def memory_for_views(rows: int, classes: int) -> int:
    return free_host_memory() - _LIBRARY_BYTES - rows * (_ROW_BYTES + _ANSWER_BYTES * classes)


def kernel_rows(rows: TrainingSet) -> int:
    """How many rows an RBF SVM can be fitted to."""
    return min(MOST_KERNEL_ROWS, _most_rows(rows, _AUDIT_BYTES))


def search_rows(rows: TrainingSet, population: int, paper: bool) -> int:
    room = max(_LEAST_SEARCH_ROWS, _most_rows(rows, _START_BYTES + _FLY_BYTES * population))
    return min(len(rows), room, MOST_KERNEL_ROWS if paper else SEARCH_ROWS)


def linear_columns(rows: TrainingSet) -> int:
    return max(free_host_memory() // 2, _LEAST_WEIGHT_ROOM) // (_WEIGHT_BYTES * rows.class_count)


def _most_rows(rows: TrainingSet, bytes_a_class: int) -> int:
    """The distances of each view, a kernel and a copy of it grow with the square of the rows."""
    square, line = 4 * (len(rows.views) + 2), bytes_a_class * rows.class_count
    return int(((line**2 + 2 * square * rows.backend.free_memory()) ** 0.5 - line) / (2 * square))
