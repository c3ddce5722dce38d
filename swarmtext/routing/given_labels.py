"""Labels as Python programs hold them: a class, a list or set of classes, or a tuple or row of levels."""

from collections.abc import Iterable, Set
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from swarmtext.errors import InputError
from swarmtext.files.label_scheme import ONE_CLASS, LabelScheme
from swarmtext.routing.preparation import is_label
from swarmtext.text.documents import is_missing

_Nested = list | tuple | Set | np.ndarray
_INDICATORS = "Give each row's classes as a list of names, not as columns of 0 and 1."


def joined_labels(y: Any, known: LabelScheme | None = None) -> tuple[list[Any], LabelScheme]:
    """One label for each row, with sets and paths as the strings that files hold. `known` is a router's scheme."""
    if sparse.issparse(y):
        raise InputError(_INDICATORS)
    shape = list(getattr(y, "shape", ()))
    if len(shape) == 2 and shape[1] > 1:
        cells = np.asarray(y, object)
        _refuse_indicators(cells.flat)
        return _paths(cells.tolist(), tuple(map(str, getattr(y, "columns", ()))))
    rows = list(y) if isinstance(y, list | tuple) or len(shape) == 1 else []
    nested = [row for row in rows if isinstance(row, _Nested)]
    is_column = len(nested) == len(rows) and all(len(row) == 1 and not isinstance(row, Set) for row in nested)
    if not known and (is_column or not nested):
        return column_or_1d(np.asarray(rows if nested else y, dtype=object), warn=True).tolist(), ONE_CLASS
    parts = [list(row) if isinstance(row, _Nested) else [row] for row in rows]
    lengths, are_tuples = set(map(len, nested)), all(isinstance(row, tuple) for row in nested)
    is_table = len(lengths) == 1 and max(lengths) > 1 and not any(isinstance(row, Set) for row in nested)
    if is_table:
        _refuse_indicators(cell for row in nested for cell in row)
    if not known and is_table != are_tuples:
        raise InputError(
            "These labels could be several classes a row, or levels. Give each row a set for the first, "
            "or a tuple of one length for the second, padded with empty strings."
        )
    if known.levels if known else are_tuples:
        return _paths(parts, ())
    scheme = LabelScheme(several=True)
    return [scheme.join(filter(None, map(_name, row))) for row in parts], scheme


def split_labels(labels: list[str], scheme: LabelScheme) -> np.ndarray:
    """A list for each set, or a row for each path, which is padded with empty strings."""
    if scheme.several:
        return np.fromiter(map(scheme.split, labels), object, len(labels))
    depth = len(scheme.levels)
    rows = (
        [*parts[: depth - 1], scheme.join(parts[depth - 1 :]), *[""] * depth] for parts in map(scheme.split, labels)
    )
    return np.array([row[:depth] for row in rows], object).reshape(-1, depth)


def _refuse_indicators(cells: Iterable[Any]) -> None:
    if all(not is_missing(cell) and cell in (0, 1) for cell in cells):
        raise InputError(_INDICATORS)


def _paths(rows: list[list[Any]], levels: tuple[str, ...]) -> tuple[list[str], LabelScheme]:
    """A path ends at its first blank level."""
    scheme = LabelScheme(levels=levels or tuple(f"level {at + 1}" for at in range(max(map(len, rows), default=2))))
    names = ([*map(_name, row), ""] for row in rows)
    return [scheme.join(row[: row.index("")]) for row in names], scheme


def _name(cell: Any) -> str:
    return str(cell) if is_label(cell) else ""
