"""Choosing the number of clusters."""

from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.backends.cpu.threads import in_threads
from swarmtext.topics.consensus import FINAL_AXES, Consensus, axes
from swarmtext.topics.graph import modularity

MEASURE = "modularity of the neighbour graph"
CANDIDATES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 24, 29, 35, 42, 50, 60)
TYPICAL_K = 16  # sizes the graph and the first vote while k is unknown
FEWEST_DOCUMENTS = 3  # for each cluster
PATIENCE = 4
KMEANS_STARTS = 2


def k_evidence(points: Array, links: sparse.csr_matrix, consensus: Consensus) -> dict[int, float]:
    """The score of each k tried, from 2 upwards until several in a row fall short of the best."""
    candidates = [k for k in CANDIDATES if k * FEWEST_DOCUMENTS <= len(points)] or [min(CANDIDATES[0], len(points))]
    scores: dict[int, float] = {}
    while due := candidates[len(scores) : (candidates.index(best_k(scores)) if scores else 0) + PATIENCE + 1]:
        problems = [
            own.kmeans_problem(points[:, : axes(k, FINAL_AXES)], k, KMEANS_STARTS)
            for k, own in zip(due, consensus.split(len(due)), strict=True)
        ]
        found = consensus.backend.quick_kmeans(problems)
        scores.update(zip(due, in_threads(lambda labels: modularity(links, labels), found), strict=True))
    return scores


def best_k(scores: dict[int, float]) -> int:
    return max(scores, key=scores.__getitem__)
