"""Stacks several inputs, matching their columns or terms by name."""

from collections.abc import Sequence
from typing import Any

from swarmtext.files.names import find_name
from swarmtext.files.table import Row


def merge_rows(parts: Sequence[tuple[list[str], list[Row]]]) -> tuple[list[str], list[Row]]:
    """A column that an input lacks is blank in its rows."""
    columns: list[str] = []
    for names, _ in parts:
        columns += [name for name in names if find_name(columns, name) is None]
    merged: list[Row] = []
    for names, rows in parts:
        origins = [find_name(names, column) for column in columns]
        if origins == list(range(len(names))):
            merged += rows
        else:
            merged += (tuple("" if origin is None else row[origin] for origin in origins) for row in rows)
    return columns, merged


def merge_counts(parts: Sequence[tuple[Any, list[str]]]) -> tuple[Any, list[str]]:
    import numpy as np
    from scipy import sparse

    terms = list(dict.fromkeys(term for _, names in parts for term in names))
    place = {term: position for position, term in enumerate(terms)}
    blocks = []
    for counts, names in parts:
        indices = np.array([place[name] for name in names])[counts.indices]
        blocks.append(sparse.csr_matrix((counts.data, indices, counts.indptr), shape=(counts.shape[0], len(terms))))
    return sparse.vstack(blocks, format="csr").sorted_indices(), terms
