"""K-means++ with several starts in each matrix product.

The starts compete on a sample, and only the best runs on all points. scikit-learn runs each start alone and on all
points, which took longer than the rest of a default `cluster`.
"""

import numpy as np
from scipy import sparse

from swarmtext.backends.cpu.threads import in_threads

_LEAST_SAMPLE, _SAMPLE_A_CLUSTER = 2000, 30
_TEAM = 3  # starts that share a thread
_MOST_STEPS = 30
_SETTLED = 0.001  # the share of points that may still change cluster


def sampled_kmeans(points: np.ndarray, k: int, starts: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    sample = points[rng.permutation(len(points))[: max(_LEAST_SAMPLE, _SAMPLE_A_CLUSTER * k)]]
    teams = [min(_TEAM, starts - first) for first in range(0, starts, _TEAM)]
    tasks = zip(teams, rng.spawn(len(teams)), strict=True)
    centres = np.concatenate(in_threads(lambda task: _lloyd(sample, _seeds(sample, k, *task))[0], tasks))
    winner = _closeness(points, centres).max(axis=1).sum(axis=1, dtype=np.float64).argmax()
    return _lloyd(points, centres[winner, None])[1][0]


def _seeds(points: np.ndarray, k: int, starts: int, rng: np.random.Generator) -> np.ndarray:
    """Greedy K-means++ (Arthur and Vassilvitskii 2007): each centre is the best of a few draws."""
    lengths, ones = np.einsum("ij,ij->i", points, points)[:, None], np.ones((len(points), 1), points.dtype)
    left, right = np.hstack([-2 * points, lengths, ones]), np.hstack([points, ones, lengths]).T.copy()
    each, draws = np.arange(starts), 2 + int(np.log(k))
    chosen = [rng.integers(len(points), size=starts)]
    nearest = left[chosen[0]] @ right  # squared distances
    for _ in range(1, k):
        running = np.maximum(nearest, 0).cumsum(axis=1)
        drawn = np.array([row.searchsorted(rng.random(draws, row.dtype) * row[-1]) for row in running])
        options = (left[drawn.ravel()] @ right).reshape(starts, draws, -1)
        np.minimum(options, nearest[:, None], out=options)
        best = options.sum(axis=2).argmin(axis=1)
        chosen.append(drawn[each, best])
        nearest = options[each, best]
    return points[np.transpose(chosen)]


def _lloyd(points: np.ndarray, centres: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each start's centres and labels. A start stops once it has settled, or before a step that empties a cluster."""
    k, labels = centres.shape[1], _labels(points, centres)
    moving = np.arange(len(centres))
    for _ in range(_MOST_STEPS):
        sizes, slots = _sizes(labels[moving], k)
        entries = np.ones(slots.size, points.dtype), slots.T.ravel(), len(moving) * np.arange(len(points) + 1)
        totals = sparse.csc_matrix(entries, shape=(sizes.size, len(points))) @ points
        means = totals.reshape(len(moving), k, -1) / np.maximum(sizes, 1).astype(points.dtype)[:, :, None]
        moved = _labels(points, means)
        whole = _sizes(moved, k)[0].all(axis=1)
        unsettled = (moved != labels[moving]).mean(axis=1) > _SETTLED
        centres[moving[whole]], labels[moving[whole]] = means[whole], moved[whole]
        moving = moving[whole & unsettled]
        if not len(moving):
            break
    return centres, labels


def _closeness(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Shape (starts, k, points): x.c - c.c / 2, which is largest for the nearest centre."""
    flat = centres.reshape(-1, points.shape[1])
    scores = flat @ points.T
    scores -= np.einsum("ij,ij->i", flat, flat)[:, None] / 2
    return scores.reshape(*centres.shape[:2], -1)


def _labels(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    scores = _closeness(points, centres)
    # Several times faster than argmax along so short an axis.
    clusters = np.arange(centres.shape[1], dtype=np.int16)[:, None]
    return ((scores == scores.max(axis=1, keepdims=True)) * clusters).max(axis=1).astype(np.int32)


def _sizes(labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The clusters' sizes (starts, k), and labels that run on from one start to the next."""
    slots = labels + k * np.arange(len(labels), dtype=np.int32)[:, None]
    return np.bincount(slots.ravel(), minlength=k * len(labels)).reshape(-1, k), slots
