"""The default way from weighted terms to clusters: a first vote, a search for masks that sharpen it, a second vote."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Array, Backend
from swarmtext.engine.search import SearchResult
from swarmtext.engine.watch import Watch
from swarmtext.topics import choice
from swarmtext.topics.algebra import with_data
from swarmtext.topics.consensus import Consensus
from swarmtext.topics.gains import neighbour_gains
from swarmtext.topics.graph import averaging, neighbour_graph
from swarmtext.topics.selection import POPULATION, Swarm, check_room, search_masks, starting_masks

GAIN_POWER = 0.25
FLATTENING = 0.6  # a power of each weight, so that no few terms make up a document
LEAST_GAIN = 1e-4
FIRST_VOTERS = 3
FIRST_STARTS = 3
MOST_CLUSTERS = 500
SAMPLE = 10_000  # documents: the neighbour graph is quadratic in them


@dataclass
class FirstVote:
    """What is known before the search."""

    consensus: Consensus
    gains: np.ndarray
    start: np.ndarray  # (population, terms) bool
    k: int
    k_evidence: dict[int, float] | None
    views: list[Array]
    points: Array
    labels: np.ndarray


@dataclass
class Clusters:
    labels: np.ndarray  # (documents,)
    views: list[Array]
    points: Array


def distinct_rows(weights: sparse.csr_matrix, encoded: np.ndarray | None = None) -> np.ndarray:
    """One row for each vector other than zero. Copies would be each other's only neighbours."""
    rng = np.random.default_rng(0)
    keys = weights @ (1 + rng.random(weights.shape[1]))
    if encoded is not None:
        keys += (encoded * rng.random(encoded.shape[1])).sum(axis=1)
    firsts = np.unique(keys, return_index=True)[1]
    return np.sort(firsts[keys[firsts] != 0])


def first_vote(
    weights: sparse.csr_matrix,
    encoded: np.ndarray | None,
    k: int | None,
    swarm: Swarm,
    backend: Backend,
    watch: Watch,
) -> FirstVote:
    """`weights` has rows of unit length. Without `k`, it is chosen here."""
    rng, rough_k = np.random.default_rng(swarm.seed), k or choice.TYPICAL_K
    check_room(swarm.population or POPULATION, weights.shape[1], backend, weights.shape[0])
    watch.report("Finding neighbours", 0, 1)
    links = neighbour_graph(weights, encoded, k or choice.TYPICAL_K // 4, backend)
    smoothing = averaging(links)
    gains = neighbour_gains(weights, smoothing)
    watch.report("Finding neighbours", 1, 1)

    emphasis = (np.maximum(gains, LEAST_GAIN) ** GAIN_POWER).astype(np.float32)
    weights = normalize(with_data(weights, (weights.data * emphasis[weights.indices]) ** FLATTENING))
    consensus = Consensus(weights, encoded, backend.to_device(smoothing), rng, backend)
    voters, evidence = starting_masks(gains, FIRST_VOTERS, rng), None
    if k is None:
        watch.report("Choosing k", 0, 1)
        evidence = choice.k_evidence(consensus.points(consensus.views(voters, rough_k), rough_k), links, consensus)
        k = choice.best_k(evidence)
        watch.report("Choosing k", 1, 1)
    views = consensus.views(voters, k)
    points = consensus.points(views, k)
    start = starting_masks(gains, swarm.population or POPULATION, rng)
    return FirstVote(consensus, gains, start, k, evidence, views, points, consensus.clusters(points, k, FIRST_STARTS))


def sharpening_masks(first: FirstVote, swarm: Swarm, watch: Watch) -> tuple[np.ndarray, SearchResult]:
    consensus = first.consensus
    return search_masks(consensus.weights, first.gains, first.labels, first.start, swarm, consensus.backend, watch)


def second_vote(first: FirstVote, masks: np.ndarray, watch: Watch) -> Clusters:
    consensus = first.consensus
    watch.report("Voting", 0, 1)
    views = consensus.views(masks, first.k)
    points = consensus.points(views, first.k)
    labels = consensus.clusters(points, first.k)
    watch.report("Voting", 1, 1)
    return Clusters(labels, views, points)
