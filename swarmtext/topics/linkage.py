"""Average linkage down to a cut, in time and memory that grow with the number of documents, not with its square.

The mean cosine between two groups' documents is the product of the groups' mean vectors. So each pass looks up the
neighbours of the groups so far, as if they were documents, and merges along those links.
"""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Backend
from swarmtext.topics.algebra import entry_rows, with_data
from swarmtext.topics.pruning import device_blocks, pruned, strongest

NEIGHBOURS = 12
MOST_TERMS = 300  # of a mean vector, which bounds the cost of a comparison
LOOKUP_TERMS = 32  # of those, by which neighbours are found
BUCKET = 16  # groups that meet through one term
PASSES = (1.5, 1.0, 1.0)  # how far down each merges, in multiples of the cut
ROUNDS = 10  # of a pass


def average_linkage(weights: sparse.csr_matrix, cut: float, backend: Backend) -> np.ndarray:
    """A group for each row. Groups merge, the closest first, while the mean product of their rows reaches `cut`."""
    labels, top = np.arange(weights.shape[0]), 1.0
    for multiple in PASSES:
        sizes, bottom = np.bincount(labels), cut * multiple
        means = pruned(group_sums(weights, labels, 1 / sizes[labels]), MOST_TERMS, backend)
        levels = np.geomspace(top, bottom, ROUNDS + 1)[1:]
        labels, top = _merge(_links(means, backend), sizes, np.maximum(levels, cut))[labels], 1.2 * bottom
    return labels


def group_sums(rows: sparse.csr_matrix, labels: np.ndarray, factors: np.ndarray) -> sparse.csr_matrix:
    """For each group, the sum of its rows times their factors. A row with the label -1 is in no group."""
    grouped = np.flatnonzero(labels >= 0)
    entries = factors[grouped].astype(np.float32), (labels[grouped], grouped)
    return sparse.csr_matrix(entries, (labels.max() + 1, len(labels))) @ rows


def _links(means: sparse.csr_matrix, backend: Backend) -> sparse.csr_matrix:
    """The similarities of each group to its nearest ones. A pair is stored once, in the row of its lower number."""
    lookup = _bucketed(pruned(means, LOOKUP_TERMS, backend))
    by_bucket = backend.to_device(lookup.T.tocsr())

    def nearest(rows: slice) -> sparse.csr_matrix:
        return strongest(backend.to_device(lookup[rows]) @ by_bucket, NEIGHBOURS + 1, backend)

    blocks = device_blocks(BUCKET * np.diff(lookup.indptr), backend)
    found = sparse.vstack(backend.map(nearest, blocks), "csr")
    links = _pairs(entry_rows(found), found.indices, found.data, means.shape[0])
    means.sort_indices()
    first, second, lengths = entry_rows(links), links.indices, np.diff(means.indptr)
    on_device, ones = backend.to_device(means), backend.to_device(np.ones(means.shape[1], np.float32))

    def products(pairs: slice) -> np.ndarray:
        left, right = (on_device[backend.to_device(ends[pairs])] for ends in (first, second))
        return backend.to_host(left.multiply(right) @ ones)

    blocks = device_blocks(lengths[first] + lengths[second], backend)
    return with_data(links, np.concatenate(backend.map(products, blocks)))


def _bucketed(terms: sparse.csr_matrix) -> sparse.csr_matrix:
    """Cuts each term's column into buckets of a few rows, so that a common term costs no more than a rare one.

    The rows of a column are first ordered by their strongest other term, which keeps alike ones in one bucket.
    """
    firsts = np.repeat(terms.indptr[:-1], np.diff(terms.indptr))
    others = terms.indices.take(firsts + (firsts == np.arange(terms.nnz)), mode="clip")
    order = np.argsort(terms.indices.astype(np.int64) * terms.shape[1] + others, kind="stable")
    uses = np.bincount(terms.indices)
    ranks = np.arange(terms.nnz) - np.repeat(uses.cumsum() - uses, uses)
    buckets = np.empty(terms.nnz, np.int32)
    buckets[order] = (ranks % BUCKET == 0).cumsum() - 1
    return sparse.csr_matrix((terms.data, buckets, terms.indptr), (terms.shape[0], buckets.max(initial=0) + 1))


def _pairs(first: np.ndarray, second: np.ndarray, values: np.ndarray, size: int) -> sparse.csr_matrix:
    """The sum of the values for each pair of two different groups."""
    apart = first != second
    ends = np.minimum(first, second)[apart], np.maximum(first, second)[apart]
    return sparse.csr_matrix((values[apart], ends), (size, size))


def _merge(links: sparse.csr_matrix, sizes: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """At each of some falling levels, joins every group to its nearest if that is close enough (Monath et al. 2021).

    A pair with no link counts as zero, so the similarity of two merged groups is never overrated.
    """
    labels = np.arange(len(sizes))
    totals = with_data(links, links.data * sizes[entry_rows(links)] * sizes[links.indices])
    for level in levels:
        first, second = entry_rows(totals), totals.indices
        similarity = totals.data / (sizes[first] * sizes[second])
        close = np.flatnonzero(similarity >= level)
        close = close[np.argsort(similarity[close], kind="stable")]
        merged = _join_nearest(first[close], second[close], len(sizes))
        labels, sizes = merged[labels], np.bincount(merged, sizes)
        totals = _pairs(merged[first], merged[second], totals.data, len(sizes))
    return labels


def _join_nearest(first: np.ndarray, second: np.ndarray, size: int) -> np.ndarray:
    """The connected components when each group keeps only its best link. The links come in rising order."""
    own, best = np.arange(size), np.full(size, -1)
    for ends in (first, second):
        np.maximum.at(best, ends, np.arange(len(ends)))
    linked, parents = np.flatnonzero(best >= 0), own.copy()
    parents[linked] = (first + second)[best[linked]] - linked
    # Every chain ends in two groups that choose each other. The lower one becomes the root.
    parents = np.where(parents[parents] == own, np.minimum(parents, own), parents)
    while (parents != parents[parents]).any():
        parents = parents[parents]
    return ((parents == own).cumsum() - 1)[parents]
