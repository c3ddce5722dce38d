"""What a reader wants to know of each cluster: its typical documents, stability and place on a map."""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, KmeansProblem
from swarmtext.topics.algebra import one_hot
from swarmtext.topics.consensus import Consensus, repeats_apart

TYPICAL = 5
RESAMPLED_SHARE = 0.8
INSIDE = 0.8
MOST_RESAMPLED = 2000
PUSHES = 100
GAP = 1.1  # between two islands' centres, in the sum of their radii


def typical_documents(weights: sparse.csr_matrix, labels: np.ndarray, k: int) -> list[np.ndarray]:
    """Each cluster's documents that are most like its centre."""
    centres = weights.T @ one_hot(labels, k)
    order = np.argsort(-(weights @ centres)[np.arange(len(labels)), labels], kind="stable")
    return [order[labels[order] == cluster][:TYPICAL] for cluster in range(k)]


def stability(consensus: Consensus, views: list[Array], labels: np.ndarray, k: int) -> np.ndarray:
    """How well each cluster comes back when a part of the documents is clustered afresh under each mask alone.

    The measure is its Jaccard overlap with the closest new cluster (Hennig 2007), averaged over the masks. K-means cuts
    a large cluster up, so all the new clusters that lie mostly inside it count as one.
    """
    count = max(min(int(RESAMPLED_SHARE * len(labels)), MOST_RESAMPLED), min(len(labels), 10 * k))

    def resample(task: tuple[Consensus, Array]) -> tuple[np.ndarray, KmeansProblem]:
        own, view = task
        rows = np.argsort(own.rng.exponential(1 / own.copies))[:count]
        return rows, own.kmeans_problem(own.points([view], k, own.backend.to_device(rows)), k, 1)

    def closest_overlaps(rows: np.ndarray, again: np.ndarray) -> np.ndarray:
        again = repeats_apart(again, copies := consensus.copies[rows])
        shared = np.bincount(again * k + labels[rows], copies, (again.max() + 1) * k).reshape(-1, k).T
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        inside = shared >= INSIDE * shared.sum(axis=0)
        both = (shared * inside).sum(axis=1)
        joined = both / np.maximum(shared.sum(axis=1) + inside @ shared.sum(axis=0) - both, 1)
        return np.maximum((shared / np.maximum(either, 1)).max(axis=1), joined)

    drawn, problems = zip(
        *consensus.backend.map(resample, zip(consensus.split(len(views)), views, strict=True)), strict=True
    )
    overlaps = np.array(list(map(closest_overlaps, drawn, consensus.backend.quick_kmeans(problems))))
    return overlaps.sum(axis=0) / np.maximum((overlaps > 0).sum(axis=0), 1)  # 0: none of the cluster was drawn


def map_positions(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Shape (documents, 2). Each cluster is an island near similar ones, laid out along its own two main axes."""
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    centres = one_hot(labels, len(sizes)).T @ points / sizes[:, None]
    radii = np.sqrt(sizes / len(labels))
    places = _separated(_plane(centres), radii)[labels]
    for cluster, radius in enumerate(radii):
        members = labels == cluster
        offsets = _plane(points[members])
        lengths = np.hypot(*offsets.T)
        # By rank, so that the island is evenly filled and a stray document stays on it.
        reach = radius * np.sqrt(np.argsort(np.argsort(lengths)) / len(lengths))
        places[members] += offsets * (reach / np.maximum(lengths, 1e-12))[:, None]
    return places


def _plane(points: np.ndarray) -> np.ndarray:
    """The first two principal components, each of unit variance."""
    left = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)[0][:, :2]
    return np.pad(left, ((0, 0), (0, 2 - left.shape[1]))).astype(np.float64) * np.sqrt(len(points))


def _separated(places: np.ndarray, radii: np.ndarray) -> np.ndarray:
    turns = np.arange(len(places))
    places = places / 2 + 1e-3 * np.column_stack([np.cos(turns), np.sin(turns)])  # no two in one spot
    for _ in range(PUSHES):
        apart = places[:, None] - places
        distances = np.maximum(np.linalg.norm(apart, axis=2), 1e-9)
        overlaps = np.maximum(GAP * (radii[:, None] + radii) - distances, 0)
        places = places + (apart * (overlaps / distances)[:, :, None]).sum(axis=1) / 2
    return places
