"""Keeps the largest entries of each row of a sparse matrix."""

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend
from swarmtext.backends.cpu.threads import even_blocks


def pruned(matrix: sparse.csr_matrix, count: int, backend: Backend) -> sparse.csr_matrix:
    """Each row's largest entries, in falling order. All must be positive."""

    def of_block(rows: slice) -> sparse.csr_matrix:
        return strongest(backend.to_device(matrix[rows]), count, backend)

    return sparse.vstack(backend.map(of_block, device_blocks(np.diff(matrix.indptr), backend)), "csr")


def device_blocks(entries: np.ndarray, backend: Backend) -> list[slice]:
    """Runs of rows that suit the device, and are few enough for the bits that `strongest` gives a row."""
    return even_blocks(entries + max(1, backend.block_cells >> 18), backend.block_cells)


def strongest(block: Array, count: int, backend: Backend) -> sparse.csr_matrix:
    xp, starts = backend.xp, backend.to_host(block.indptr)
    lengths = np.minimum(np.diff(starts), count)
    offsets = np.concatenate([[0], lengths.cumsum()])
    places = backend.to_device(np.repeat(starts[:-1] - offsets[:-1], lengths) + np.arange(offsets[-1]))
    # Sorting one integer is several times faster than `argsort`. It holds the row, the value's leading bits, which
    # sort as a positive float does, and the entry's place in its row.
    rows = np.repeat((np.arange(len(lengths)) << 44) - starts[:-1], np.diff(starts))
    falling = (2**31 - 1 - block.data.view(xp.int32)).astype(xp.int64) >> 11
    keys = xp.sort(backend.to_device(rows) + xp.arange(len(rows)) + (falling << 24))[places]
    kept = block.indptr[keys >> 44] + (keys & (2**24 - 1))
    entries = backend.to_host(block.data[kept]), backend.to_host(block.indices[kept]), offsets
    return sparse.csr_matrix(entries, block.shape)
