"""The interface between the engine and a device."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np

Array = Any  # a dense array or CSR matrix, on the host or the device
Task = TypeVar("Task")
Result = TypeVar("Result")


@dataclass
class SvmTrial:
    """One setting of a one-against-the-rest RBF SVM. Its kernel is exp(-sum(gammas[v] * distances[v]))."""

    gammas: np.ndarray  # (views,) float32
    costs: np.ndarray  # (classes, 2) float32: each problem's box for the rest [0] and for its own class [1]
    start: Array | None = None  # (classes, folds, rows) float32 on the device: signed multipliers inside the boxes
    kernel: Array | None = None  # from `fill_kernel`, if it is made already; then no distances are needed


@dataclass
class SvmSolution:
    multipliers: Array  # (classes, folds, rows) float32 on the device, signed: y * alpha
    bias: Array  # (classes, folds) float32 on the device
    values: Array  # (classes, folds, rows) float32 on the device: decision values, bias included
    converged: bool


class SvcFit(NamedTuple):
    support: np.ndarray
    multipliers: np.ndarray  # signed, one for each support row
    bias: float
    converged: bool


class KmeansProblem(NamedTuple):
    points: Array  # dense and contiguous, on the device
    k: int
    starts: int
    seed: int


class Backend(ABC):
    name: str  # "cpu" or "gpu"
    library: str  # whose estimators `kmeans` and `svc` use: "scikit-learn" or "cuML"
    quick_library: str  # what `quick_kmeans` runs on: "NumPy" or "cuML"
    xp: ModuleType
    block_cells: int  # of a dense block that one step should work on: to stay in the cache, or to fill the device

    def __init__(self, notes: tuple[str, ...] = ()) -> None:
        self.notes = notes  # for the user: each broken library or device that is not being used

    @abstractmethod
    def to_device(self, array: Array) -> Array: ...

    @abstractmethod
    def to_host(self, array: Array) -> Array: ...

    @abstractmethod
    def free_memory(self) -> int:
        """Bytes that arrays on this device can still take."""

    @abstractmethod
    def products(self, left: Array, right: Array) -> Array:
        """`left @ right.T` as a dense float32 array on the device. Both are on the host, both CSR or both dense."""

    def fill_distances(self, views: Sequence[Array], weights: Sequence[float], lengths: np.ndarray, out: Array) -> None:
        """The squared distances between all rows of some host matrices, summed with a weight for each matrix.

        `lengths` are the rows' squared lengths, summed likewise. `out` is (rows, rows) float32, on the device.
        """
        on_device = self.to_device(lengths)
        out[:] = on_device[:, None] + on_device
        for view, weight in zip(views, weights, strict=True):
            products = self.products(view, view)
            products *= 2 * weight
            out -= products
            del products  # before the next is made
        self.xp.fill_diagonal(self.xp.maximum(out, 0, out=out), 0)

    def fill_kernel(self, distances: Array, gammas: np.ndarray, out: Array) -> None:
        """The RBF kernel less one, which changes no solution and keeps its precision when gamma is tiny.

        `distances` is (views, rows, rows). With one view, `out` may be that view.
        """
        self.xp.expm1(self.xp.tensordot(self.to_device(-gammas), distances, 1), out=out)

    @abstractmethod
    def similarities(self, documents: Array, some: Array) -> Array:
        """`products` of all documents, as CSC, with a few rows, as CSR."""

    @abstractmethod
    def linear_scores(self, rows: Array, weights: np.ndarray) -> np.ndarray:
        """CSR `rows` times dense `weights`, all on the host. A row gets the same result in any batch."""

    @abstractmethod
    def masked_ratios(self, tops: Array, bottoms: Array, floor: float, masks: Array) -> Array:
        """Shape (rows, masks): `tops @ masks.T / (bottoms @ masks.T + floor)`.

        All is on the device. The matrices are float32 CSR, with their entries in the same places.
        """

    @abstractmethod
    def masked_deviations(self, weights: Array, masks: Array) -> Array:
        """Shape (rows, masks): how far a row's selected entries lie from their mean, on average; 0 if it has none."""

    def fused(self, function: Callable[..., Array]) -> Callable[..., Array]:
        """Compiles an elementwise function into one kernel, on a device that gains by that."""
        return function

    def single_threaded(self) -> AbstractContextManager:
        """Keeps each array operation on the thread that calls it, which leaves the cores to `map`.

        BLAS's threads spin while they wait. On small matrices they gain little, and on a busy machine they lose a lot.
        """
        return _thread_pools().limit(limits=1, user_api="blas")

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        """Runs independent pieces of the device's work, side by side where one does not fill it.

        A GPU takes them in turn, so work on the host belongs in `in_threads`.
        """
        return [function(task) for task in tasks]

    def beside(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Starts work that may run beside the caller's. Call the result, once, to get the work's."""
        return work

    @abstractmethod
    def kmeans(self, points: Array, k: int, starts: int, seed: int) -> Array:
        """The library's K-means++ labels of dense points, on the device."""

    @abstractmethod
    def quick_kmeans(self, problems: Sequence[KmeansProblem]) -> list[np.ndarray]:
        """Labels on the host, for points of few dimensions, by the fastest method. Poor starts may stop early."""

    @abstractmethod
    def svc(self, **settings: Any) -> Any:
        """An unfitted two-class `SVC` of the library."""

    @abstractmethod
    def to_library(self, array: Array) -> Array:
        """A host or device array, placed and laid out as the library's estimators take it."""

    def fit_svc(self, kernel: Array, edges: np.ndarray, most_steps: int, tolerance: float) -> SvcFit:
        """Fits the library's `SVC` to a kernel from `to_library`. `edges` is each row's C, negative for the rest."""
        # Gamma goes unused, but by default cuML derives it from the kernel's variance, which may be zero.
        model = self.svc(kernel="precomputed", gamma=1.0, max_iter=most_steps, C=1.0, tol=tolerance)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solver terminated early")  # reported through `converged`
            own, costs = (edges > 0).astype(np.int32), np.abs(edges).astype(np.float32)
            model.fit(kernel, self.to_library(own), sample_weight=self.to_library(costs))
        support, coefficients, bias, steps = (
            np.ravel(self.to_host(getattr(model, name))) for name in ("support_", "dual_coef_", "intercept_", "n_iter_")
        )
        return SvcFit(support, coefficients, float(bias[0]), bool(steps[0] < most_steps))

    @abstractmethod
    def solve_svms(
        self,
        distances: Array,
        own: Array,
        training: Array,
        trials: Sequence[SvmTrial],
        tolerance: float,
        steps_per_row: int,
    ) -> list[SvmSolution]:
        """Solves every (trial, class, fold), as many at a time as fit in memory.

        `distances` is (views, rows, rows) float32, `own` is (classes, rows) bool and `training` is (folds, rows)
        float32, all on the device. Problem c sets the rows of `own[c]` against the rest. A row's box is its side's cost
        times its weight in `training`, which is 0 outside a fold's training rows. A start sums to zero in each problem.
        `distances` is None if the trials bring their kernels.
        A problem with rows of only one sign may get any bias: the caller replaces it.
        """


def squared_lengths(rows: Array) -> np.ndarray:
    """Of the rows of a host matrix, dense or sparse."""
    if isinstance(rows, np.ndarray):
        return np.einsum("ij,ij->i", rows, rows)
    return rows.power(2) @ np.ones(rows.shape[1], rows.dtype)


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
