"""Each document's score under each term mask. The masks lie innermost, so that one instruction serves several."""

from collections.abc import Callable
from itertools import product

import numba
import numpy as np
from scipy import sparse

from swarmtext.backends.cpu.threads import THREADS, even_blocks, in_threads

_compiled = numba.njit(nogil=True, cache=True, error_model="numpy")
_TILE = 40  # masks: the bits of more would outgrow a core's cache
_LEAST_TASK = 1_000_000  # entries times masks


@_compiled
def fill_ratios(
    starts: np.ndarray,
    terms: np.ndarray,
    selected: np.ndarray,
    out: np.ndarray,
    tops: np.ndarray,
    bottoms: np.ndarray,
    floor: np.float32,
) -> None:
    below = np.empty(out.shape[1], np.float32)
    for row in range(len(out)):
        above = out[row]
        above[:], below[:] = 0, 0
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            bits, top, bottom = selected[np.uint32(terms[entry])], tops[entry], bottoms[entry]
            for mask in range(len(below)):
                above[mask] += top * np.float32(bits[mask])
                below[mask] += bottom * np.float32(bits[mask])
        for mask in range(len(below)):
            above[mask] /= below[mask] + floor


@_compiled
def fill_deviations(
    starts: np.ndarray, terms: np.ndarray, selected: np.ndarray, out: np.ndarray, weights: np.ndarray
) -> None:
    means, counts = np.empty(out.shape[1], np.float32), np.empty(out.shape[1], np.float32)
    for row in range(len(out)):
        totals, entries = out[row], range(np.uint64(starts[row]), np.uint64(starts[row + 1]))
        totals[:], means[:], counts[:] = 0, 0, 0
        for entry in entries:
            bits, weight = selected[np.uint32(terms[entry])], weights[entry]
            for mask in range(len(totals)):
                means[mask] += weight * np.float32(bits[mask])
                counts[mask] += np.float32(bits[mask])
        for mask in range(len(totals)):
            counts[mask] = max(counts[mask], np.float32(1))
            means[mask] /= counts[mask]
        for entry in entries:
            bits, weight = selected[np.uint32(terms[entry])], weights[entry]
            for mask in range(len(totals)):
                totals[mask] += abs(weight - means[mask]) * np.float32(bits[mask])
        for mask in range(len(totals)):
            totals[mask] /= counts[mask]


def masked_scores(fill: Callable[..., None], rows: sparse.csr_matrix, masks: np.ndarray, *more: object) -> np.ndarray:
    tiles = np.array_split(np.asarray(masks, bool).view(np.uint8), -(-len(masks) // _TILE))
    parts = even_blocks(np.diff(rows.indptr), max(rows.nnz * len(tiles) // THREADS + 1, _LEAST_TASK // len(tiles[0])))
    outs = [np.empty((rows.shape[0], len(tile)), np.float32) for tile in tiles]

    def fill_part(task: tuple[int, slice]) -> None:
        tile, part = task
        fill(rows.indptr[part.start :], rows.indices, tiles[tile].T.copy(), outs[tile][part], *more)

    in_threads(fill_part, product(range(len(tiles)), parts))
    return np.hstack(outs)
