"""Consensus clustering: from several term masks to one set of clusters, and to their number."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend, KmeansProblem
from swarmtext.backends.cpu.threads import in_threads
from swarmtext.engine.watch import Watch
from swarmtext.topics.algebra import one_hot, principal_components, sparse_components, unit_rows, with_data
from swarmtext.topics.fitness import neighbour_gains
from swarmtext.topics.graph import averaging, modularity, neighbour_graph
from swarmtext.topics.selection import starting_masks
from swarmtext.topics.settings import TopicSettings

FEWEST_AXES, MOST_AXES = 2.0, 4.0  # for each cluster, from the first mask to the last
JOINT_AXES, FINAL_AXES = 4.0, 3.0
AXES_LIMIT = 160
SMOOTHINGS = 2
OWN_SHARE = 0.5  # of a document's own position, beside its neighbourhood's 1
ENCODER_SHARE = 2.5  # beside the words' 1
KMEANS_STARTS = 6
REFINEMENTS = 6
SHRINKAGE = 0.3  # of the mean variance, added to the clusters' shared covariance

GAIN_POWER, LEAST_GAIN = 0.25, 1e-4
FLATTENING = 0.6  # a power of each weight, so that no few terms make up a document
FIRST_MASKS, FIRST_STARTS = 3, 3

K_MEASURE = "modularity of the neighbour graph"
CANDIDATE_KS = (2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 14, 17, 20, 24, 29, 35, 42, 50, 60)
TYPICAL_K = 16  # sizes the graph and the first views while k is unknown
FEWEST_DOCUMENTS = 3  # for each cluster
K_PATIENCE, K_STARTS = 4, 2


def axes(k: int, per_cluster: float) -> int:
    return min(int(per_cluster * k) + 2, AXES_LIMIT)


@dataclass(frozen=True)
class Consensus:
    """The documents, ready to be clustered under any masks."""

    weights: sparse.csr_matrix
    encoded: np.ndarray | None
    smoothing: Array  # on the device
    rng: np.random.Generator
    backend: Backend

    def views(self, masks: np.ndarray, k: int) -> list[Array]:
        """The documents as each mask sees them, in a few dimensions."""
        widths = [axes(k, share) for share in np.linspace(FEWEST_AXES, MOST_AXES, len(masks))]
        if masks[0].sum() < widths[-1]:  # too few terms to span the clusters, as in a tiny corpus
            masks = np.ones_like(masks)

        def view(task: tuple[sparse.csr_matrix, int, np.random.Generator]) -> Array:
            return unit_rows(sparse_components(*task, self.backend), self.backend)

        masked = in_threads(lambda mask: normalize(self.weights[:, mask]), masks)
        return self.backend.map(view, zip(masked, widths, self.rng.spawn(len(masks)), strict=True))

    def split(self, count: int) -> list["Consensus"]:
        """Copies with random draws of their own, for work that runs side by side."""
        return [replace(self, rng=rng) for rng in self.rng.spawn(count)]

    def points(self, views: list[Array], k: int, rows: Array = slice(None)) -> Array:
        """A position for each of these documents: what the views agree on, drawn towards its neighbours."""
        backend, xp = self.backend, self.backend.xp
        own = xp.hstack(views)
        if len(views) > 1:
            own = unit_rows(principal_components(own, axes(k, JOINT_AXES), backend), backend)
        if self.encoded is not None:
            meaning = principal_components(backend.to_device(self.encoded), axes(k, JOINT_AXES), backend)
            own = unit_rows(xp.hstack([own, ENCODER_SHARE * unit_rows(meaning, backend)]), backend)
        smooth = own
        for _ in range(SMOOTHINGS):
            smooth = self.smoothing @ smooth
        points = unit_rows(xp.hstack([unit_rows(smooth[rows], backend), OWN_SHARE * own[rows]]), backend)
        return principal_components(points - points.mean(axis=0), axes(k, FINAL_AXES), backend)

    def kmeans_problem(self, points: Array, k: int, starts: int) -> KmeansProblem:
        return KmeansProblem(self.backend.xp.ascontiguousarray(points), k, starts, int(self.rng.integers(2**31)))

    def clusters(self, points: Array, k: int, starts: int = KMEANS_STARTS) -> np.ndarray:
        (labels,) = self.backend.quick_kmeans([self.kmeans_problem(points, k, starts)])
        return refined(self.backend.to_host(points), labels, k)


def refined(points: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """A few steps of a Gaussian mixture with one covariance, which discounts directions that vary inside clusters.

    Its parts have equal weight: left free, one grows into a catch-all for short texts.
    The points are centred. The labels stay as they are if a cluster would be lost.
    """
    spread = points.T @ points / len(points)
    floor = (SHRINKAGE * np.trace(spread) / len(spread) + 1e-9) * np.eye(len(spread), dtype=np.float32)
    shares = one_hot(labels, k).T
    for _ in range(REFINEMENTS):
        sizes = shares.sum(axis=1, keepdims=True) + 1e-6
        centres = shares @ points / sizes
        directions = np.linalg.solve(spread - (sizes * centres).T @ centres / len(points) + floor, centres.T).T
        scores = directions @ points.T - (directions * centres).sum(axis=1, keepdims=True) / 2
        shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))  # denormal numbers are slow
        shares /= shares.sum(axis=0)
    moved = shares.argmax(axis=0)
    return moved if len(np.unique(moved)) == k else labels


@dataclass(frozen=True)
class FirstClustering:
    """What is known before the search."""

    consensus: Consensus
    gains: np.ndarray
    start: np.ndarray  # (population, terms) bool
    k: int
    k_scores: dict[int, float]  # empty if k was given
    views: list[Array]
    points: Array
    labels: np.ndarray


def first_clustering(
    weights: sparse.csr_matrix, encoded: np.ndarray | None, settings: TopicSettings, watch: Watch
) -> FirstClustering:
    """Under masks of the terms that neighbouring documents share. `weights` has rows of unit length."""
    k, swarm, backend, rng = settings.k, settings.swarm, settings.backend, np.random.default_rng(settings.swarm.seed)
    memory_budget.check_population(swarm.population, weights.shape, backend)
    with watch.stage("Finding neighbours"):
        links = neighbour_graph(weights, encoded, k or TYPICAL_K // 4, backend)
        smoothing = averaging(links)
        gains = neighbour_gains(weights, smoothing)

    emphasis = (np.maximum(gains, LEAST_GAIN) ** GAIN_POWER).astype(np.float32)
    weights = normalize(with_data(weights, (weights.data * emphasis[weights.indices]) ** FLATTENING))
    consensus = Consensus(weights, encoded, backend.to_device(smoothing), rng, backend)
    masks, scores = starting_masks(gains, FIRST_MASKS, rng), {}
    if k is None:
        with watch.stage("Choosing k"):
            scores = k_scores(consensus.points(consensus.views(masks, TYPICAL_K), TYPICAL_K), links, consensus)
            k = best_k(scores)
    views = consensus.views(masks, k)
    points, start = consensus.points(views, k), starting_masks(gains, swarm.population, rng)
    return FirstClustering(
        consensus, gains, start, k, scores, views, points, consensus.clusters(points, k, FIRST_STARTS)
    )


def k_scores(points: Array, links: sparse.csr_matrix, consensus: Consensus) -> dict[int, float]:
    """The score of each k tried, from 2 upwards until several in a row fall short of the best."""
    candidates = [k for k in CANDIDATE_KS if k * FEWEST_DOCUMENTS <= len(points)] or [min(2, len(points))]
    scores: dict[int, float] = {}
    while due := candidates[len(scores) : (candidates.index(best_k(scores)) if scores else 0) + K_PATIENCE + 1]:
        problems = [
            own.kmeans_problem(points[:, : axes(k, FINAL_AXES)], k, K_STARTS)
            for k, own in zip(due, consensus.split(len(due)), strict=True)
        ]
        found = consensus.backend.quick_kmeans(problems)
        scores.update(zip(due, in_threads(lambda labels: modularity(links, labels), found), strict=True))
    return scores


def best_k(scores: dict[int, float]) -> int:
    return max(scores, key=scores.__getitem__)
