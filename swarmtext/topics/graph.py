"""The graph of each document's nearest neighbours."""

from types import ModuleType

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend
from swarmtext.topics.algebra import entry_rows, unit_rows, with_data
from swarmtext.topics.pruning import pruned

NEIGHBOURS = 18
SHORTLIST = 3  # times as many as are kept
QUERY_TERMS = 100  # of a document, by which it looks for neighbours; its weaker ones cost most and add little
HUB_DISCOUNT = 0.75
ENCODER_SHARE = 2.0  # of a similarity, beside the words' 1
LEAST_COSINE = 0.02
GROUPS = 5  # of documents, for each place on a shortlist


def neighbour_graph(
    weights: sparse.csr_matrix, encoded: np.ndarray | None, k: int, backend: Backend
) -> sparse.csr_matrix:
    """Symmetric links between documents. A document that is close to many, a hub, counts as further from each."""
    xp, documents = backend.xp, weights.shape[0]
    wanted = int(np.clip(documents // (2 * k), 1, NEIGHBOURS))  # no more than a small cluster can supply
    listed = min(SHORTLIST * wanted, documents)
    by_term, step = weights.tocsc(), max(1, memory_budget.similarities_at_once(backend) // documents)
    queries = pruned(weights, QUERY_TERMS, backend)
    # Centred, since what all documents share says nothing about which are neighbours.
    meaning = None if encoded is None else unit_rows(backend.to_device(encoded - encoded.mean(axis=0)), backend)

    def shortlists(first: int) -> list[np.ndarray]:
        block = backend.similarities(by_term, queries[first : first + step])
        if meaning is not None:
            block += meaning @ (ENCODER_SHARE * meaning[first : first + step]).T
        own = xp.arange(block.shape[1])
        block[first + own, own] = 0
        return [backend.to_host(part) for part in largest(xp, block, listed)]

    shortlist, similarity = map(np.concatenate, zip(*backend.map(shortlists, range(0, documents, step)), strict=True))
    crowding = similarity[:, :wanted].mean(axis=1) + 1e-3
    chosen = np.argsort(similarity / crowding[shortlist] ** HUB_DISCOUNT, axis=1)[:, -wanted:]
    linked = np.take_along_axis(similarity, chosen, axis=1) > 0
    ends = np.nonzero(linked)[0], np.take_along_axis(shortlist, chosen, axis=1)[linked]
    links = sparse.csr_matrix((np.ones(linked.sum(), np.float32), ends), shape=(documents, documents))
    return links + links.T


def largest(xp: ModuleType, block: Array, count: int) -> tuple[Array, Array]:
    """The rows and the values of each column's largest entries above zero, in falling order and padded with zeros."""
    rows, columns = block.shape
    # At least `count` entries reach this threshold, which comes from the maxima of groups of rows. Few more do.
    groups = min(GROUPS * count, rows)
    maxima = block[: rows - rows % groups].reshape(-1, groups, columns).max(axis=0)
    thresholds = xp.maximum(xp.sort(maxima.T.copy(), axis=1)[:, -count], np.finfo(np.float32).tiny)
    places = xp.flatnonzero(block >= thresholds)
    values, owners = block.ravel()[places], places % columns
    # The bits of a float above zero sort as the number does.
    order = xp.argsort((owners << 32) - values.view(xp.int32))
    places, values, owners = places[order], values[order], owners[order]
    ranks = xp.arange(len(owners)) - xp.searchsorted(owners, xp.arange(columns))[owners]
    slots = owners, xp.minimum(ranks, count)  # the last place takes the surplus
    found, sizes = xp.zeros((columns, count + 1), xp.int32), xp.zeros((columns, count + 1), xp.float32)
    found[slots], sizes[slots] = (places // columns).astype(xp.int32), values
    return found[:, :count], sizes[:, :count]


def averaging(links: sparse.csr_matrix) -> sparse.csr_matrix:
    """The matrix that replaces each document by the mean of its neighbours, or by itself if it has none."""
    links = (links + sparse.diags((links.getnnz(axis=1) == 0).astype(np.float32))).tocsr()
    return with_data(links, links.data / (links @ np.ones(links.shape[1], np.float32))[entry_rows(links)])


def by_cosine(links: sparse.csr_matrix, points: Array, backend: Backend) -> sparse.csr_matrix:
    """Weighs each link by how close its ends lie, so that a chance word in common counts for little."""
    upper, points = sparse.triu(links, format="csr"), unit_rows(points, backend)
    ends, step = backend.to_device(np.stack([entry_rows(upper), upper.indices])), backend.block_cells // points.shape[1]

    def cosines(first: int) -> np.ndarray:
        return backend.to_host(backend.xp.einsum("ij,ij->i", *points[ends[:, first : first + step]]))

    factors = np.concatenate(backend.map(cosines, range(0, upper.nnz + 1, step)))
    upper = with_data(upper, upper.data * np.maximum(factors, LEAST_COSINE))
    return upper + upper.T


def links_between(links: sparse.csr_matrix, labels: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Shape (clusters, clusters). A document's `copies` are each other's neighbours."""
    count, usual = int(labels.max()) + 1, max(links.sum() / len(labels), 1)
    pairs = np.bincount(labels[entry_rows(links)] * count + labels[links.indices], links.data, count**2)
    return pairs.reshape(count, count) + np.diag(np.bincount(labels, usual * (copies - 1)))
