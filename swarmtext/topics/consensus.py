"""From several term masks to one set of clusters."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.backends.base import Array, Backend, KmeansProblem
from swarmtext.backends.cpu.threads import in_threads
from swarmtext.topics.algebra import one_hot, principal_components, sparse_components, unit_rows

FEWEST_AXES, MOST_AXES = 2.0, 4.0  # for each cluster, from the first mask to the last
JOINT_AXES, FINAL_AXES = 4.0, 3.0
AXES_LIMIT = 160
SMOOTHINGS = 2
OWN_SHARE = 0.5  # of a document's own position, beside its neighbourhood's 1
ENCODER_SHARE = 2.5  # beside the words' 1
KMEANS_STARTS = 6
REFINEMENTS = 6
SHRINKAGE = 0.3  # of the mean variance, added to the clusters' shared covariance


def axes(k: int, per_cluster: float) -> int:
    return min(int(per_cluster * k) + 2, AXES_LIMIT)


@dataclass
class Consensus:
    """All that a vote needs besides the masks."""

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
