"""The linear algebra that the clustering steps share."""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend, squared_lengths

SPARE_DIMENSIONS = 8
NEGLIGIBLE = 1e-7  # of the largest eigenvalue: below this, float32 products hold only rounding noise
RIDGE_STEPS = 16
BLOCK_PRODUCTS = 2**28  # the least multiplications for which a thread pays


def with_data(matrix: sparse.csr_matrix, data: np.ndarray) -> sparse.csr_matrix:
    return sparse.csr_matrix((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def entry_rows(matrix: sparse.csr_matrix) -> np.ndarray:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def column_sums(matrix: sparse.csr_matrix, data: np.ndarray) -> np.ndarray:
    """The column sums that the matrix would have with these entries."""
    return np.bincount(matrix.indices, data, matrix.shape[1])


def unit_length(rows: sparse.spmatrix) -> sparse.csr_matrix:
    rows = rows.tocsr()
    return with_data(rows, rows.data / np.sqrt(np.maximum(squared_lengths(rows), 1e-30)).repeat(np.diff(rows.indptr)))


def one_hot(labels: np.ndarray, k: int) -> np.ndarray:
    return (labels[:, None] == np.arange(k)).astype(np.float32)


def unit_rows(points: Array, backend: Backend) -> Array:
    xp = backend.xp
    return points / xp.maximum(xp.sqrt(xp.einsum("ij,ij->i", points, points)), 1e-9)[:, None]


def principal_components(points: Array, dimensions: int, backend: Backend) -> Array:
    """Dense rows along their leading right singular vectors, the strongest first."""
    xp, step = backend.xp, max(1, BLOCK_PRODUCTS // points.shape[1] ** 2)
    blocks = [points[first : first + step] for first in range(0, len(points), step)]
    _, axes = xp.linalg.eigh(sum(backend.map(lambda block: block.T @ block, blocks)))
    axes = xp.ascontiguousarray(axes[:, ::-1][:, :dimensions])
    return xp.concatenate(backend.map(lambda block: block @ axes, blocks))


def sparse_components(rows: sparse.csr_matrix, dimensions: int, rng: np.random.Generator, backend: Backend) -> Array:
    """The same for sparse rows, by a randomised SVD with two passes (Halko, Martinsson and Tropp 2011)."""
    xp, by_row = backend.xp, backend.to_device(rows)
    width = min(dimensions + SPARE_DIMENSIONS, *rows.shape)
    basis = backend.to_device(rng.standard_normal((rows.shape[1], width), dtype=np.float32))
    for _ in range(2):
        basis = by_row.T @ (by_row @ basis)
        # Orthonormal columns from the small Gram matrix: several times faster than a QR factorisation.
        precise = basis.astype(xp.float64)
        values, axes = xp.linalg.eigh(precise.T @ precise)
        lengths = xp.sqrt(xp.where(values > NEGLIGIBLE**2 * values[-1], values, xp.inf))
        basis = basis @ (axes / lengths).astype(xp.float32)
    return principal_components(by_row @ basis, dimensions, backend)


def ridge(rows: sparse.csr_matrix, dense: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """Ridge weights for the columns of `rows`, then of `dense`: conjugate gradients on every target at once."""
    split = rows.shape[1]

    def back(values: np.ndarray) -> np.ndarray:
        return np.concatenate([rows.T @ values, dense.T @ values])

    residual = back(targets)
    weights, direction, error = np.zeros_like(residual), residual.copy(), (residual**2).sum(axis=0)
    for _ in range(RIDGE_STEPS):
        curved = back(rows @ direction[:split] + dense @ direction[split:]) + penalty * direction
        step = error / np.maximum((direction * curved).sum(axis=0), 1e-20)
        weights += step * direction
        residual -= step * curved
        previous, error = error, (residual**2).sum(axis=0)
        direction = residual + error / np.maximum(previous, 1e-20) * direction
    return weights
