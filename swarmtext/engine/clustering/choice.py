"""Choosing the number of clusters."""

from scipy import sparse

from swarmtext.backends.base import Array
from swarmtext.engine.clustering.graph import modularity
from swarmtext.engine.clustering.vote import FINAL_AXES, Ballot, axes

MEASURE = "modularity of the neighbour graph"
CANDIDATES = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 24, 29, 35, 42, 50, 60)
TYPICAL_K = 16  # sizes the graph and the first vote while k is unknown
FEWEST_DOCUMENTS = 3  # for each cluster
PATIENCE = 4
KMEANS_STARTS = 2


def k_evidence(points: Array, links: sparse.csr_matrix, ballot: Ballot) -> dict[int, float]:
    """The score of each k tried, from 2 upwards until several in a row fall short of the best."""
    scores: dict[int, float] = {}
    for turn, k in enumerate(CANDIDATES):
        if scores and (k * FEWEST_DOCUMENTS > len(points) or turn - list(scores).index(best_k(scores)) > PATIENCE):
            break
        k = min(k, len(points))
        scores[k] = modularity(links, ballot.kmeans(points[:, : axes(k, FINAL_AXES)], k, KMEANS_STARTS))
    return scores


def best_k(scores: dict[int, float]) -> int:
    return max(scores, key=scores.__getitem__)
