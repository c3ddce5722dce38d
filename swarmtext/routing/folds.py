"""Finds the copies of a text, and assigns rows to folds, keeping classes even and related rows together."""

import numpy as np
from scipy import sparse

from swarmtext.backends.cpu.threads import in_threads

NEAR_IDENTICAL = 0.9  # cosine
# MinHash bands: rows that share four fifths of their n-grams meet in at least one with a chance of 99.9%.
_BANDS, _HASHES_A_BAND = 10, 3
_LEAST_SHARED = 0.3  # of all hashes; most pairs that meet in a band share a few common n-grams and no more
_PAIRS_AT_ONCE = 4096


def near_identical_pairs(rows: sparse.csr_matrix) -> np.ndarray:
    """Pairs, shape (2, pairs), that link the near-identical rows of a unit-length view, in linear time."""
    filled = np.flatnonzero(np.diff(rows.indptr))
    if len(filled) < 2:
        return np.empty((2, 0), np.intp)
    rng, columns, starts = np.random.default_rng(0), rows.indices.astype(np.intp), rows.indptr[filled]
    least: list[np.ndarray] = []
    for _ in range(_BANDS // 2):  # two bands at a time, since the ranks of all would take much memory
        ranks = rng.integers(2**32, size=(2 * _HASHES_A_BAND, rows.shape[1]), dtype=np.uint32)
        least += in_threads(lambda rank: np.minimum.reduceat(rank[columns], starts), ranks)
    hashes, candidates = np.stack(least), []
    for band in np.split(hashes, _BANDS):
        order = np.lexsort(band)
        for apart in (1, 2):
            same = (band[:, order[:-apart]] == band[:, order[apart:]]).all(axis=0)
            left, right = order[:-apart][same], order[apart:][same]
            likely = (hashes[:, left] == hashes[:, right]).mean(axis=0) >= _LEAST_SHARED
            candidates.append(filled[np.stack([left[likely], right[likely]])])
    pairs = np.unique(np.concatenate(candidates, axis=1), axis=1)
    close = np.zeros(pairs.shape[1], bool)
    for first in range(0, len(close), _PAIRS_AT_ONCE):
        left, right = pairs[:, first : first + _PAIRS_AT_ONCE]
        close[first : first + _PAIRS_AT_ONCE] = rows[left].multiply(rows[right]).sum(axis=1).A1 >= NEAR_IDENTICAL
    return pairs[:, close]


def equal_pairs(values: np.ndarray) -> np.ndarray:
    """Links each row to the first that has its value."""
    _, first, inverse = np.unique(values, return_index=True, return_inverse=True)
    return np.stack([np.arange(len(values)), first[inverse]])


def connected_groups(count: int, *links: np.ndarray) -> np.ndarray:
    """A group number for each row; linked rows share one."""
    from scipy.sparse.csgraph import connected_components  # slow to load, and prediction does without it

    left, right = np.concatenate(links, axis=1)
    graph = sparse.coo_matrix((np.ones(len(left), bool), (left, right)), shape=(count, count))
    return connected_components(graph, directed=False)[1]


def assign_folds(classes: np.ndarray, groups: np.ndarray, folds: int, seed: int) -> np.ndarray:
    """Each row's fold. Large groups go first, each to the fold that has least of its commonest class.

    scikit-learn's `StratifiedGroupKFold` does the same job, but takes seconds for every ten thousand groups.
    """
    groups = np.unique(groups, return_inverse=True)[1]
    members = sparse.csr_matrix((np.ones(len(classes), np.int64), (groups, classes)))
    sizes = np.bincount(groups)
    order = np.random.default_rng(seed).permutation(len(sizes))
    held, totals = [[0] * folds for _ in range(members.shape[1])], [0] * folds
    starts, kinds, counts = members.indptr.tolist(), members.indices.tolist(), members.data.tolist()
    fold_of = np.empty(len(sizes), np.intp)
    for group in order[np.argsort(-sizes[order], kind="stable")].tolist():
        entries = range(starts[group], starts[group + 1])
        commonest = kinds[max(entries, key=counts.__getitem__)]
        fold_of[group] = fold = min(zip(held[commonest], totals, range(folds), strict=True))[2]
        for entry in entries:
            held[kinds[entry]][fold] += counts[entry]
            totals[fold] += counts[entry]
    return fold_of[groups]


def stratified_sample(classes: np.ndarray, most: int, seed: int) -> np.ndarray:
    """At most `most` rows, ascending, with each class in proportion."""
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    return np.sort(order[np.linspace(0, len(order), min(most, len(order)), endpoint=False).astype(np.intp)])
