"""NumPy, SciPy, Numba and scikit-learn. The last two load only when they are needed."""

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.backends.base import Array, Backend, KmeansProblem, Result, SvmSolution, SvmTrial, Task
from swarmtext.backends.cpu.kmeans import sampled_kmeans
from swarmtext.backends.cpu.threads import in_background, in_threads

# In multiplications. SciPy does this many in the time that Numba takes to load, and small jobs as fast as Numba.
_WORTH_NUMBA, _SMALL_PRODUCT = 100_000_000, 2_000_000
_SMALL_GENERATION = 8_000_000  # a search has dozens of generations, whose multiplications are cheaper
_LEAST_THREADED = 2_500_000
_DENSE_ROWS = 512


class CpuBackend(Backend):
    name = "cpu"
    library = "scikit-learn"
    quick_library = "NumPy"
    xp = np
    block_cells = 2**19
    _multiplied = 0  # so far; it chooses between SciPy and Numba, which give the same sums

    def to_device(self, array: Array) -> Array:
        return array

    to_host = to_library = to_device

    def free_memory(self) -> int:
        return memory_budget.free_on_host()

    def products(self, left: Array, right: Array) -> Array:
        if isinstance(left, np.ndarray):
            # Summed in float64, since BLAS rounds a row differently in batches of different sizes.
            out, wide = np.empty((len(left), len(right)), np.float32), right.astype(np.float64).T
            for first in range(0, len(left), _DENSE_ROWS):
                out[first : first + _DENSE_ROWS] = left[first : first + _DENSE_ROWS] @ wide
            return out
        left, by_term = (sparse.csr_matrix(matrix, dtype=np.float32) for matrix in (left, right.T))
        multiplications = (by_term.indptr[left.indices + 1] - by_term.indptr[left.indices]).sum(dtype=np.int64)
        work = int(multiplications) + left.shape[0] * right.shape[0]
        is_small = work <= _SMALL_PRODUCT or left.shape[0] == 1
        self._multiplied += 0 if is_small else work
        if is_small or (self._multiplied <= _WORTH_NUMBA and "numba" not in sys.modules):
            return (left @ by_term).toarray()
        from swarmtext.backends.cpu.products import sparse_products

        return sparse_products(left, by_term)

    def fill_distances(self, views: Sequence[Array], weights: Sequence[float], lengths: np.ndarray, out: Array) -> None:
        from swarmtext.backends.cpu.distances import fill_distances

        with self.single_threaded():
            fill_distances(views, weights, lengths, out)

    def fill_kernel(self, distances: Array, gammas: np.ndarray, out: Array) -> None:
        from swarmtext.backends.cpu.distances import fill_kernel

        fill_kernel(distances, gammas, out)

    def similarities(self, documents: Array, some: Array) -> Array:
        # A few rows hold few terms, and adding dense rows is several times faster than a sparse product.
        terms, columns = np.unique(some.indices, return_inverse=True)
        dense = sparse.csc_matrix((some.data, columns, some.indptr), (len(terms), some.shape[0])).toarray(order="C")
        return documents[:, terms] @ dense

    def linear_scores(self, rows: Array, weights: np.ndarray) -> np.ndarray:
        return rows @ weights

    def masked_ratios(self, tops: Array, bottoms: Array, floor: float, masks: Array) -> Array:
        if tops.nnz * len(masks) <= _SMALL_GENERATION:
            selected = np.ascontiguousarray(masks.T).astype(np.float32)
            run = in_threads if tops.nnz * len(masks) > _LEAST_THREADED else map
            above, below = run(lambda matrix: matrix @ selected, (tops, bottoms))
            return np.divide(above, np.add(below, floor, out=below), out=above)
        from swarmtext.backends.cpu.masks import fill_ratios, masked_scores

        return masked_scores(fill_ratios, tops, masks, tops.data, bottoms.data, np.float32(floor))

    def masked_deviations(self, weights: Array, masks: Array) -> Array:
        from swarmtext.backends.cpu.masks import fill_deviations, masked_scores

        return masked_scores(fill_deviations, weights, masks, weights.data)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        return in_threads(function, tasks)

    def beside(self, work: Callable[[], Result]) -> Callable[[], Result]:
        return in_background(work)

    def quick_kmeans(self, problems: Sequence[KmeansProblem]) -> list[np.ndarray]:
        return in_threads(lambda problem: sampled_kmeans(*problem), problems)

    def kmeans(self, points: Array, k: int, starts: int, seed: int) -> Array:
        from sklearn.cluster import KMeans
        from sklearn.exceptions import ConvergenceWarning

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # fewer distinct points than k: callers see the labels
            return KMeans(k, init="k-means++", n_init=starts, random_state=seed).fit(points).labels_

    def svc(self, **settings: Any) -> Any:
        from sklearn.svm import SVC

        return SVC(**settings)

    def solve_svms(
        self,
        distances: Array,
        own: Array,
        training: Array,
        trials: Sequence[SvmTrial],
        tolerance: float,
        steps_per_row: int,
    ) -> list[SvmSolution]:
        from swarmtext.backends.cpu.trials import solve_trials

        return solve_trials(distances, own, training, trials, tolerance, steps_per_row)
