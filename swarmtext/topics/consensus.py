"""Consensus: a position for each document that several views agree on, and the clusters of those positions."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend, KmeansProblem
from swarmtext.backends.cpu.threads import in_threads
from swarmtext.engine.watch import Watch
from swarmtext.topics.algebra import one_hot, principal_components, sparse_components, unit_length, unit_rows, with_data
from swarmtext.topics.annealing import annealed
from swarmtext.topics.choosing_k import FEWEST_DOCUMENTS, best_k, k_scores
from swarmtext.topics.fitness import neighbour_gains
from swarmtext.topics.graph import averaging, links_between, neighbour_graph
from swarmtext.topics.selection import noisy_ranks, starting_masks
from swarmtext.topics.settings import TopicSettings

FEWEST_AXES, MOST_AXES = 2.0, 4.0  # for each cluster, from the first mask to the last
JOINT_AXES, FINAL_AXES = 4.0, 3.0
AXES_LIMIT = 160
SMOOTHINGS = 2
OWN_SHARE = 0.5  # of a document's own position, beside its neighbourhood's 1
ENCODER_SHARE = 2.5  # beside the words' 1
KMEANS_STARTS = 3
REFINEMENTS = 6
SHRINKAGE = 0.3  # of the mean variance, added to the clusters' shared covariance

GAIN_POWER, LEAST_GAIN = 0.25, 1e-4
FLATTENING = 0.6  # a power of each weight, so that no few terms make up a document
MASKS = 3

# For each word model: its clusters for each topic, and the terms that it reads of an average document.
WORD_MODELS = (1.0, 50), (1.5, 30), (2.0, 15)
START_AXES = 64  # enough for the clusters that they start from
WORD_SHARE = 0.6  # beside the masks' 1
PIECES, MOST_SPARE = 3, 50  # small clusters for each topic, and beyond k in all

TYPICAL_K = 16  # sizes the graph and the first views while k is unknown
K_CLUSTERINGS = 3


def axes(k: int, per_cluster: float) -> int:
    return min(int(per_cluster * k) + 2, AXES_LIMIT)


@dataclass(frozen=True)
class Consensus:
    """The documents, ready to be clustered under any masks."""

    weights: sparse.csr_matrix
    encoded: np.ndarray | None
    copies: np.ndarray  # what each document counts for
    links: sparse.csr_matrix
    smoothing: Array  # on the device
    gains: np.ndarray
    rng: np.random.Generator
    backend: Backend

    def views(self, k: int) -> list[Array]:
        """The documents as each of several masks sees them, in a few dimensions."""
        masks = starting_masks(self.gains, MASKS, self.rng)
        widths = [axes(k, share) for share in np.linspace(FEWEST_AXES, MOST_AXES, len(masks))]
        if masks[0].sum() < widths[-1]:  # too few terms to span the clusters, as in a tiny corpus
            masks = np.ones_like(masks)

        def view(task: tuple[sparse.csr_matrix, int, np.random.Generator]) -> Array:
            return unit_rows(sparse_components(*task, self.backend), self.backend)

        masked = in_threads(lambda mask: unit_length(self.weights[:, mask]), masks)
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
        return self._reduced(points, k)

    def with_word_models(self, points: Array, k: int) -> Array:
        """The points, joined by each document's chances under mixtures of words that start from their clusters."""
        backend, xp, frequencies = self.backend, self.backend.xp, self.weights.getnnz(axis=0)
        problems = [
            self.kmeans_problem(points[:, :START_AXES], min(int(share * k), k + MOST_SPARE), 1)
            for share, _ in WORD_MODELS
        ]

        def chances(task: tuple[tuple[float, int], np.ndarray, np.random.Generator]) -> Array:
            (_, length), start, rng = task
            order = np.argsort(noisy_ranks(self.gains, 1, rng)[0])
            terms = order[: 1 + np.searchsorted(frequencies[order].cumsum(), length * len(points))]
            return xp.sqrt(annealed(self.weights[:, np.sort(terms)], start, rng, backend))

        tasks = zip(WORD_MODELS, backend.quick_kmeans(problems), self.rng.spawn(len(problems)), strict=True)
        words = self._reduced(xp.hstack(backend.map(chances, tasks)), k)
        share = WORD_SHARE if self.encoded is None else WORD_SHARE / ENCODER_SHARE
        return self._reduced(xp.hstack([unit_rows(points, backend), share * unit_rows(words, backend)]), k)

    def _reduced(self, points: Array, k: int) -> Array:
        return principal_components(points - points.mean(axis=0), axes(k, FINAL_AXES), self.backend)

    def kmeans_problem(self, points: Array, k: int, starts: int) -> KmeansProblem:
        points = self.backend.xp.ascontiguousarray(points)
        return KmeansProblem(points, min(k, len(points)), starts, int(self.rng.integers(2**31)))

    def clusters(self, points: Array, k: int) -> np.ndarray:
        (labels,) = self.backend.quick_kmeans([self.kmeans_problem(points, k, KMEANS_STARTS)])
        return refined(self.backend.to_host(points), labels)

    def pieces(self, points: Array, k: int) -> np.ndarray:
        """Small clusters for k topics to be made of: at least k, and at least two."""
        count = max(min(PIECES * k, k + MOST_SPARE, len(points) // FEWEST_DOCUMENTS), k, 2)
        labels = repeats_apart(self.clusters(points, count), self.copies)
        return labels if labels.max() >= max(k - 1, 1) else np.arange(len(labels)) % count  # the points coincide

    def refined_topics(self, points: Array, labels: np.ndarray) -> np.ndarray:
        """A repeated text stays where it is. Its point is only that of its nearest look-alikes, which it would draw."""
        labels, single = labels.copy(), self.copies == 1
        if single.any():
            labels[single] = refined(self.backend.to_host(points)[single], labels[single], by_size=True)
        return labels


def repeats_apart(labels: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Gives each much repeated text a cluster of its own."""
    return np.unique(np.where(copies > 1, -1 - np.arange(len(labels)), labels), return_inverse=True)[1]


def refined(points: np.ndarray, labels: np.ndarray, by_size: bool = False) -> np.ndarray:
    """A few steps of a Gaussian mixture with one covariance, which discounts directions that vary inside clusters.

    Its parts have equal weight, or one `by_size`. The labels stay as they are if a cluster would be lost.
    """
    numbers, places = np.unique(labels, return_inverse=True)
    spread = points.T @ points / len(points)
    floor = (SHRINKAGE * np.trace(spread) / len(spread) + 1e-9) * np.eye(len(spread), dtype=np.float32)
    shares = one_hot(places, len(numbers)).T
    for _ in range(REFINEMENTS):
        sizes = shares.sum(axis=1, keepdims=True) + 1e-6
        centres = shares @ points / sizes
        directions = np.linalg.solve(spread - (sizes * centres).T @ centres / len(points) + floor, centres.T).T
        scores = directions @ points.T - (directions * centres).sum(axis=1, keepdims=True) / 2
        scores += np.log(sizes) * by_size
        shares = np.exp(np.maximum(scores - scores.max(axis=0), -30))  # denormal numbers are slow
        shares /= shares.sum(axis=0)
    moved = shares.argmax(axis=0)
    return numbers[moved] if len(np.unique(moved)) == len(numbers) else labels


@dataclass(frozen=True)
class Layout:
    """Where the masks place the documents, and how many topics to look for."""

    consensus: Consensus
    k: int
    k_scores: dict[int, float]  # empty if k was given
    views: list[Array]
    points: Array


def lay_out(
    weights: sparse.csr_matrix, encoded: np.ndarray | None, copies: np.ndarray, settings: TopicSettings, watch: Watch
) -> Layout:
    """Under masks of the terms that neighbouring documents share. `weights` has rows of unit length."""
    k, backend, scores = settings.k, settings.backend, {}
    with watch.stage("Finding neighbours"):
        links = neighbour_graph(weights, encoded, k or TYPICAL_K // 4, backend)
        smoothing = averaging(links)
        gains = neighbour_gains(weights, smoothing)

    emphasis = (np.maximum(gains, LEAST_GAIN) ** GAIN_POWER).astype(np.float32)
    weights = unit_length(with_data(weights, (weights.data * emphasis[weights.indices]) ** FLATTENING))
    rng = np.random.default_rng(settings.swarm.seed)
    consensus = Consensus(weights, encoded, copies, links, backend.to_device(smoothing), gains, rng, backend)
    if k is None:
        with watch.stage("Choosing k"):
            # The same documents get the same k, whatever the seed.
            scores = _k_scores(replace(consensus, rng=np.random.default_rng(0)))
            k = best_k(scores)
    views = consensus.views(k)
    return Layout(consensus, k, scores, views, consensus.points(views, k))


def _k_scores(consensus: Consensus) -> dict[int, float]:
    points = consensus.points(consensus.views(TYPICAL_K), TYPICAL_K)
    count = max(2, min(4 * TYPICAL_K, len(points) // FEWEST_DOCUMENTS))
    found = consensus.backend.quick_kmeans([consensus.kmeans_problem(points, count, 1) for _ in range(K_CLUSTERINGS)])
    pieces = (repeats_apart(labels, consensus.copies) for labels in found)
    return k_scores([links_between(consensus.links, labels, consensus.copies) for labels in pieces], len(points))
