"""The graph of each document's nearest neighbours."""

from types import ModuleType

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Array, Backend

NEIGHBOURS = 18
SHORTLIST = 3  # times as many as are kept
HUB_DISCOUNT = 0.75
ENCODER_SHARE = 2.0  # of a similarity, beside the words' 1
BLOCK_CELLS = 2**22


def neighbour_graph(
    weights: sparse.csr_matrix, encoded: np.ndarray | None, k: int, backend: Backend
) -> sparse.csr_matrix:
    """Symmetric links between documents. A document that is close to many, a hub, counts as further from each."""
    xp, documents = backend.xp, weights.shape[0]
    wanted = int(np.clip(documents // (2 * k), 1, NEIGHBOURS))  # no more than a small cluster can supply
    listed = min(SHORTLIST * wanted, documents)
    by_term, step = weights.tocsc(), max(1, BLOCK_CELLS // documents)
    if encoded is not None:
        encoded = normalize(encoded - encoded.mean(axis=0))  # what all documents share makes no two of them neighbours
    shortlists, similarities = [], []
    for first in range(0, documents, step):
        block = backend.products(weights[first : first + step], by_term)
        if encoded is not None:
            block += ENCODER_SHARE * backend.products(encoded[first : first + step], encoded)
        own = xp.arange(len(block))
        block[own, first + own] = 0
        nearest = largest(xp, block, listed)
        shortlists.append(backend.to_host(nearest.astype(xp.int32)))
        similarities.append(backend.to_host(xp.take_along_axis(block, nearest, axis=1)))
    shortlist, similarity = np.concatenate(shortlists), np.maximum(np.concatenate(similarities), 0)
    crowding = np.sort(similarity, axis=1)[:, -wanted:].mean(axis=1) + 1e-3
    chosen = np.argsort(similarity / crowding[shortlist] ** HUB_DISCOUNT, axis=1)[:, -wanted:]
    linked = np.take_along_axis(similarity, chosen, axis=1) > 0
    ends = np.nonzero(linked)[0], np.take_along_axis(shortlist, chosen, axis=1)[linked]
    links = sparse.csr_matrix((np.ones(linked.sum(), np.float32), ends), shape=(documents, documents))
    return links + links.T


def largest(xp: ModuleType, block: Array, count: int) -> Array:
    """The columns of each row's largest values. They lie in the groups of columns with the largest maxima."""
    rows, columns = block.shape
    depth = int((columns / count) ** 0.5)
    groups = columns // depth
    maxima = block[:, : depth * groups].reshape(rows, depth, groups).max(axis=1)
    best = xp.argpartition(maxima, groups - count, axis=1)[:, -count:]
    grouped = (best[:, None, :] + groups * xp.arange(depth)[:, None]).reshape(rows, -1)
    candidates = xp.hstack([grouped, xp.tile(xp.arange(depth * groups, columns), (rows, 1))])
    order = xp.argpartition(xp.take_along_axis(block, candidates, axis=1), candidates.shape[1] - count, axis=1)
    return xp.take_along_axis(candidates, order[:, -count:], axis=1)


def averaging(links: sparse.csr_matrix) -> sparse.csr_matrix:
    """The matrix that replaces each document by the mean of its neighbours, or by itself if it has none."""
    lonely = (links.getnnz(axis=1) == 0).astype(np.float32)
    return normalize(links + sparse.diags(lonely), "l1").tocsr()


def modularity(links: sparse.csr_matrix, labels: np.ndarray) -> float:
    """The share of links that stay inside a cluster, less the share that would by chance (Newman and Girvan 2004)."""
    edges = links.tocoo()
    total = max(edges.data.sum(dtype=np.float64), 1)
    inside = edges.data[labels[edges.row] == labels[edges.col]].sum(dtype=np.float64) / total
    return float(inside - ((np.bincount(labels[edges.row], edges.data) / total) ** 2).sum())
