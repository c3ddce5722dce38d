"""Turns what callers pass to the text estimators into documents."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from swarmtext.errors import InputError
from swarmtext.text.documents import Documents, TermCounts


def as_texts(values: Any) -> list[str]:
    """One string for each entry of a list, array or pandas column. A missing value becomes an empty string."""
    if isinstance(values, str | bytes) or sparse.issparse(values):
        raise InputError("Expected a sequence of texts. For matrices, use SwarmSVC or MayflySelector.")
    cells = np.asarray(values if hasattr(values, "__len__") else list(values), dtype=object)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim != 1:
        raise InputError(f"Expected one column of texts; got shape {cells.shape}. Join several columns first.")
    return [cell if type(cell) is str else "" if is_missing(cell) else _as_text(cell) for cell in cells]


def as_documents(values: Any) -> Documents:
    return values if isinstance(values, TermCounts) else as_texts(values)


def is_missing(value: Any) -> bool:
    # pandas' NA and NaT are known by name, so that pandas need not be installed.
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def _as_text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def as_seed(random_state: Any) -> int:
    """A whole number stands as it is. None, or a `RandomState`, gives a fresh one, which the summary reports."""
    if isinstance(random_state, Integral):
        if not 0 <= int(random_state) < 2**32:
            raise InputError(f"The seed must lie between 0 and {2**32 - 1}; got {random_state}.")
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
