"""A second opinion on the clusters, from a model of their words: a mixture of multinomials, sampled as it cools.

Neighbours are unreliable among short texts, which share few words. This model compares a text with whole clusters.
"""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend
from swarmtext.topics.algebra import entry_rows, with_data

PASSES, BURN_IN = 15, 9
COLDEST = 1 / 3
PRIOR = 0.75  # in all, as a share of an average cluster's words
FULL_LENGTH = 10  # words; more count by their square root, or a long text would never leave its first cluster


def annealed(weights: sparse.csr_matrix, labels: np.ndarray, rng: np.random.Generator, backend: Backend) -> Array:
    """Each document's mean chance of each cluster, shape (documents, clusters). All documents move at once."""
    xp, (count, terms), k = backend.xp, weights.shape, int(labels.max()) + 1
    sizes, owners = np.diff(weights.indptr), entry_rows(weights)
    lengths = np.minimum(sizes, np.sqrt(FULL_LENGTH * sizes)).astype(np.float32)
    amounts = (weights.data * (lengths[owners] / np.bincount(owners, weights.data)[owners])).astype(np.float32)
    prior = np.float32(PRIOR * lengths.sum() / (terms * k))
    rows, amounts, owners, lengths, slots, labels = map(
        backend.to_device,
        (with_data(weights, amounts), amounts, owners, lengths, weights.indices.astype(np.intp) * k, labels),
    )
    each, mean = xp.arange(count), xp.zeros((k, count), xp.float32)
    for turn, temperature in enumerate(np.geomspace(1, COLDEST, PASSES).tolist()):
        own = slots + labels[owners]
        counts = xp.bincount(own, amounts, terms * k).astype(xp.float32) + prior
        totals = xp.bincount(labels, lengths, k).astype(xp.float32) + prior * terms
        scores = (rows @ xp.log(counts).reshape(terms, k)).T.copy() - xp.log(totals)[:, None] * lengths
        # A document is scored against its own cluster without itself.
        others = xp.bincount(owners, amounts * xp.log(xp.maximum(counts[own] - amounts, prior)), count)
        scores[labels, each] = others - lengths * xp.log(xp.maximum(totals[labels] - lengths, prior))
        chances = xp.exp(xp.maximum((scores - scores.max(axis=0)) / temperature, -30))  # denormal numbers are slow
        chances /= chances.sum(axis=0)
        draws = backend.to_device(rng.random(count, np.float32))
        labels = xp.minimum((xp.cumsum(chances, axis=0) < draws).sum(axis=0), k - 1)
        if turn >= BURN_IN:
            mean += chances
    return mean.T / (PASSES - BURN_IN)
