"""A tiny known problem for each of our kernels and each CUDA library, with the CPU's answer to it.

A check takes the GPU backend, and raises an error if it fails. The CPU's answers need no Numba, which is slow to start.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from swarmtext.backends import mayfly_steps
from swarmtext.backends.base import Array, Backend, SvmTrial
from swarmtext.backends.cpu.backend import CpuBackend
from swarmtext.backends.gpu.probe import cuml_problem

_ROWS, _TERMS, _MASKS = 40, 12, 35  # more rows and masks than a warp has threads
_TOLERANCE, _STEPS_A_ROW = 1e-3, 100
_SVM_ERROR = 2e-2  # between two solvers that each stop at that tolerance
_CLASSES = np.arange(_ROWS, dtype=np.int32) % 2
_GAMMAS, _COSTS = np.array([0.3, 0.1], np.float32), np.array([[2, 3]], np.float32)
_CPU = CpuBackend()


class CheckFailed(Exception):
    pass


def _agree(gpu: Backend, found: Array, expected: Array, within: float = 1e-4) -> None:
    found = gpu.to_host(found)
    if np.shape(found) != np.shape(expected) or not np.allclose(found, expected, rtol=0, atol=within):
        raise CheckFailed("its answer differs from the CPU's")


def _uniform(*shape: int) -> np.ndarray:
    return np.random.default_rng(shape).random(shape, np.float32)


def _documents() -> sparse.csr_matrix:
    weights = _uniform(_ROWS, _TERMS)
    return sparse.csr_matrix(weights * (weights > 0.4))


def _distances() -> np.ndarray:
    """Squared, in two views of two classes that overlap a little."""
    points = _uniform(2, _ROWS, 3) + (_CLASSES[:, None] / 2).astype(np.float32)
    return np.square(points[:, :, None] - points[:, None]).sum(axis=3)


def _kernel(gammas: np.ndarray) -> np.ndarray:
    return np.expm1(-np.tensordot(gammas, _distances(), 1))


def _library_values(backend: Backend, gammas: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Every row's decision value, from the backend's `SVC` fitted to these rows."""
    kernel, edges = _kernel(gammas)[rows], np.where(_CLASSES[rows] == 0, _COSTS[0, 1], -_COSTS[0, 0])
    fit = backend.fit_svc(backend.to_library(kernel[:, rows]), edges, _STEPS_A_ROW * _ROWS, _TOLERANCE)
    if not fit.converged:
        raise CheckFailed("it did not converge")
    return fit.multipliers @ kernel[fit.support] + fit.bias


def _array_operations(gpu: Backend) -> None:
    def work(backend: Backend) -> list[Array]:
        xp, values = backend.xp, backend.to_device(_uniform(_ROWS, _TERMS))
        places, ordered = xp.flatnonzero(values > 0.5), xp.sort(values, axis=1)
        ranks = xp.argsort(values.ravel()[places]), xp.searchsorted(places, xp.arange(_ROWS))
        return [*ranks, ordered, xp.cumsum(values > 0.5, axis=1), values.mean(axis=0), values.argmax()]

    for found, expected in zip(work(gpu), work(_CPU), strict=True):
        _agree(gpu, found, expected)


def _cublas(gpu: Backend) -> None:
    left, right = _uniform(_ROWS, _TERMS), _uniform(_MASKS, _TERMS)
    # Loose enough for TF32, which a user may have switched on.
    _agree(gpu, gpu.products(left, right), left @ right.T, 1e-2)
    _agree(gpu, gpu.to_device(left.astype(np.float64)) @ gpu.to_device(right.T), left @ right.T)


def _cusparse(gpu: Backend) -> None:
    rows, basis = _documents(), _uniform(_TERMS, 5)
    on_device = gpu.to_device(rows)
    _agree(gpu, on_device.T @ (on_device @ gpu.to_device(basis)), rows.T @ (rows @ basis), 1e-3)


def _cusolver(gpu: Backend) -> None:
    points = _uniform(_ROWS, _TERMS) - 0.5
    for precision in (np.float32, np.float64):
        gram = (points.T @ points).astype(precision)
        values, axes = map(gpu.to_host, gpu.xp.linalg.eigh(gpu.to_device(gram)))
        _agree(gpu, values, np.linalg.eigvalsh(gram), 1e-3)
        _agree(gpu, axes * values @ axes.T, gram, 1e-3)


def _curand(gpu: Backend) -> None:
    """The two sides draw other numbers from one seed, so their deciles are compared."""

    def draws(backend: Backend) -> np.ndarray:
        rng, count = backend.xp.random.default_rng(0), 2**16
        return np.stack([backend.to_host(draw(count)) for draw in (rng.random, rng.standard_normal)])

    found, deciles = draws(gpu), np.arange(1, 10) / 10
    _agree(gpu, np.quantile(found, deciles, axis=1), np.quantile(draws(_CPU), deciles, axis=1), 0.06)
    if not np.array_equal(found, draws(gpu)):
        raise CheckFailed("a seed does not repeat its draws")


def _sparse_products(gpu: Backend) -> None:
    rows = _documents()
    _agree(gpu, gpu.products(rows[:5], rows), (rows[:5] @ rows.T).toarray())


def _mask_ratios(gpu: Backend) -> None:
    tops, masks = _documents()[:5], _uniform(_MASKS, _TERMS) < 0.5
    bottoms = tops.power(2)
    found = gpu.masked_ratios(gpu.to_device(tops), gpu.to_device(bottoms), 0.1, gpu.to_device(masks))
    _agree(gpu, found, _CPU.masked_ratios(tops, bottoms, 0.1, masks))


def _mask_deviations(gpu: Backend) -> None:
    rows, masks = _documents()[:5], _uniform(_MASKS, _TERMS) < 0.5
    selected = np.ma.masked_equal(rows.toarray()[:, None] * masks, 0)
    expected = abs(selected - selected.mean(axis=2, keepdims=True)).mean(axis=2).filled(0)
    _agree(gpu, gpu.masked_deviations(gpu.to_device(rows), gpu.to_device(masks)), expected)


def _mayfly_steps(gpu: Backend) -> None:
    """With the types and the broadcasting of a search."""
    masks, bests, guides = _uniform(3, _MASKS, _TERMS) < 0.5
    velocities, steps = 2 * _uniform(2, _MASKS, _TERMS) - 1
    inertia, pull, reach = _uniform(3, _MASKS, 1)
    segments = np.arange(_TERMS, dtype=np.int32), *np.sort(_TERMS * _uniform(2, _MASKS, 1), axis=0).astype(np.int32)
    signed = [bits.view(np.int8) for bits in (masks, bests, guides)]
    cases: dict[Callable[..., Array], tuple[np.ndarray, ...]] = {
        mayfly_steps.accelerated: (velocities, inertia, *signed, pull, steps, reach),
        mayfly_steps.moved: (masks, velocities, abs(steps)),
        mayfly_steps.crossed: (masks, guides, *segments),
        mayfly_steps.flipped: (masks, *segments),
    }
    for step, arrays in cases.items():
        _agree(gpu, gpu.fused(step)(*map(gpu.to_device, arrays)), step(*(array.copy() for array in arrays)))


def _kernel_matrices(gpu: Backend) -> None:
    from swarmtext.backends.gpu.trials import kernel_matrices

    trials = [SvmTrial(gammas, _COSTS) for gammas in (_GAMMAS, 4 * _GAMMAS)]
    expected = np.ravel([_kernel(trial.gammas) for trial in trials])
    _agree(gpu, kernel_matrices(gpu.to_device(_distances()), trials)[: len(expected)], expected)


def _smo(gpu: Backend, shared: bool) -> None:
    """Two folds from a cold start, and then with another kernel from a warm one."""
    from swarmtext.backends.gpu.trials import TrialBatch

    training, start = np.arange(_ROWS) % 5 != np.arange(2)[:, None], None
    distances, own, folds = map(gpu.to_device, (_distances(), _CLASSES[None] == 0, training.astype(np.float32)))
    for gammas in (_GAMMAS, 2 * _GAMMAS):
        batch = TrialBatch(distances, own, folds, [SvmTrial(gammas, _COSTS, start)], shared)
        (solution,) = batch.solve(_TOLERANCE, _STEPS_A_ROW)
        _agree(gpu, solution.values[0], [_library_values(_CPU, gammas, rows) for rows in training], _SVM_ERROR)
        if not solution.converged:
            raise CheckFailed("it did not converge")
        start = solution.multipliers


def _require_cuml(gpu: Backend) -> None:
    if gpu.library != "cuML":  # scikit-learn would pass in its place
        raise CheckFailed(cuml_problem())


def _cuml_kmeans(gpu: Backend) -> None:
    _require_cuml(gpu)
    points = _uniform(_ROWS, 4) + 10 * np.eye(4, dtype=np.float32)[np.arange(_ROWS) % 4]
    found, expected = (side.to_host(side.kmeans(side.to_device(points), 4, 3, 0)) for side in (gpu, _CPU))
    _agree(gpu, found[:, None] == found, expected[:, None] == expected)


def _cuml_svc(gpu: Backend) -> None:
    _require_cuml(gpu)
    rows = np.ones(_ROWS, bool)
    _agree(gpu, _library_values(gpu, _GAMMAS, rows), _library_values(_CPU, _GAMMAS, rows), _SVM_ERROR)


# Each check comes after those that it relies on, so the first to fail names the cause.
CUPY_CHECKS: dict[str, Callable[[Backend], None]] = {
    "array operations": _array_operations,
    "cuBLAS": _cublas,
    "cuSPARSE": _cusparse,
    "cuSOLVER": _cusolver,
    "cuRAND": _curand,
    "sparse products": _sparse_products,
    "mask ratios": _mask_ratios,
    "mask deviations": _mask_deviations,
    "mayfly steps": _mayfly_steps,
    "kernel matrices": _kernel_matrices,
    "SMO in shared memory": partial(_smo, shared=True),
    "SMO in global memory": partial(_smo, shared=False),
}
CUML_CHECKS: dict[str, Callable[[Backend], None]] = {"cuML's K-means": _cuml_kmeans, "cuML's SVC": _cuml_svc}
