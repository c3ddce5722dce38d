"""A map of the documents: an island for each cluster, with similar clusters side by side."""

import numpy as np

from swarmtext.topics.algebra import one_hot

PUSHES = 100
GAP = 1.1  # between two islands' centres, in the sum of their radii


def map_positions(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Positions (documents, 2). Inside its island, a document lies along the cluster's two main axes."""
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
