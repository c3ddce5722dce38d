"""CuPy, with cuML's estimators where cuML works and the CPU backend's where it does not."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from types import ModuleType
from typing import Any

import cupy as cp
import cupyx.scipy.sparse as device_sparse
import numpy as np
from scipy import sparse as host_sparse

from swarmtext.backends.base import Array, Backend, KmeansProblem, SvcFit, SvmSolution, SvmTrial
from swarmtext.backends.cpu.backend import CpuBackend
from swarmtext.backends.gpu.masks import fill_deviations, fill_ratios, masked_scores
from swarmtext.backends.gpu.probe import cuml_problem, has_cuml
from swarmtext.backends.gpu.products import dense_products, sparse_products
from swarmtext.backends.gpu.svc import verified_fit
from swarmtext.backends.gpu.trials import solve_trials
from swarmtext.messages import translatable


class GpuBackend(Backend):
    name = "gpu"
    xp = cp
    block_cells = 2**25
    _host = CpuBackend()

    def __init__(self, cuml_fault: str | None = None) -> None:
        super().__init__()
        if cuml_fault:
            self._set_cuml_aside(cuml_fault)

    def _set_cuml_aside(self, fault: str) -> None:
        self._cuml, self.notes = (
            None,
            (
                translatable(
                    "The GPU was used without cuML, since {reason}; `swarmtext doctor` checks again.", reason=fault
                ),
            ),
        )

    @cached_property
    def _cuml(self) -> ModuleType | None:
        """Loaded on first use: that takes seconds, and prediction does without it."""
        if not has_cuml():
            return None
        if fault := cuml_problem():  # it may clash with a library that the checks' process had not loaded
            self._set_cuml_aside(fault)
            return None
        import cuml

        return cuml

    @cached_property
    def library(self) -> str:  # type: ignore[override]
        return "cuML" if self._cuml else self._host.library

    @property
    def quick_library(self) -> str:  # type: ignore[override]
        return "cuML" if self._cuml else self._host.quick_library

    def to_device(self, array: Array) -> Array:
        if device_sparse.issparse(array):
            return array
        return device_sparse.csr_matrix(array) if host_sparse.issparse(array) else cp.asarray(array)

    def to_host(self, array: Array) -> Array:
        return array.get() if isinstance(array, cp.ndarray) or device_sparse.issparse(array) else array

    def to_library(self, array: Array) -> Array:
        if not self._cuml:
            return self.to_host(array)
        array = self.to_device(array)
        return array if device_sparse.issparse(array) else cp.asfortranarray(array)  # or each fit would make a copy

    def free_memory(self) -> int:
        return cp.cuda.runtime.memGetInfo()[0] + cp.get_default_memory_pool().free_bytes()

    def products(self, left: Array, right: Array) -> Array:
        return sparse_products(left, right) if host_sparse.issparse(left) else dense_products(left, right)

    def similarities(self, documents: Array, some: Array) -> Array:
        return cp.ascontiguousarray(self.products(some, documents).T)

    def linear_scores(self, rows: Array, weights: np.ndarray) -> np.ndarray:
        return self.to_host(self.products(rows, host_sparse.csc_matrix(weights.T)))

    def masked_ratios(self, tops: Array, bottoms: Array, floor: float, masks: Array) -> Array:
        return masked_scores(fill_ratios, tops, masks, tops.data, bottoms.data, cp.float32(floor))

    def masked_deviations(self, weights: Array, masks: Array) -> Array:
        return masked_scores(fill_deviations, weights, masks, weights.data)

    def fused(self, function: Callable[..., Array]) -> Callable[..., Array]:
        return _vectorized(function)

    def kmeans(self, points: Array, k: int, starts: int, seed: int) -> Array:
        if not self._cuml:
            return self.to_device(self._host.kmeans(self.to_host(points), k, starts, seed))
        _release_pool()
        model = self._cuml.KMeans(n_clusters=k, init="k-means++", n_init=starts, random_state=seed, output_type="cupy")
        return model.fit(self.to_device(points)).labels_

    def quick_kmeans(self, problems: Sequence[KmeansProblem]) -> list[np.ndarray]:
        if not self._cuml:
            return self._host.quick_kmeans([each._replace(points=self.to_host(each.points)) for each in problems])
        return [self.to_host(self.kmeans(*problem)) for problem in problems]

    def svc(self, **settings: Any) -> Any:
        if not self._cuml:
            return self._host.svc(**settings)
        _release_pool()
        return self._cuml.SVC(**settings)

    def fit_svc(self, kernel: Array, edges: np.ndarray, most_steps: int, tolerance: float) -> SvcFit:
        def fit(kernel: Array) -> SvcFit:
            return Backend.fit_svc(self, kernel, edges, most_steps, tolerance)

        return verified_fit(fit, kernel, edges, tolerance) if self._cuml else fit(kernel)

    def solve_svms(
        self,
        distances: Array,
        own: Array,
        training: Array,
        trials: Sequence[SvmTrial],
        tolerance: float,
        steps_per_row: int,
    ) -> list[SvmSolution]:
        return solve_trials(distances, own, training, trials, tolerance, steps_per_row, self)


@cache
def _vectorized(function: Callable[..., Array]) -> Callable[..., Array]:
    return cp.vectorize(function)  # unlike NumPy's, it compiles the function into one kernel


def _release_pool() -> None:
    """Hands back the blocks that CuPy keeps for reuse. cuML allocates outside that pool, and cannot reclaim them."""
    cp.get_default_memory_pool().free_all_blocks()
