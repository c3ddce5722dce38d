"""Each document's score under each term mask, in one launch. A warp reads neighbouring masks' bits of one term."""

from typing import Any

import cupy as cp
from cupyx import jit

from swarmtext.backends.base import Array
from swarmtext.backends.gpu.jit import THREADS, rawkernel


@rawkernel(device=True)
def _row_and_mask(masks: int) -> tuple[int, int]:
    tiles = (masks + THREADS - 1) // THREADS
    block = cp.int32(jit.blockIdx.x)
    return block // tiles, block % tiles * THREADS + cp.int32(jit.threadIdx.x)


@rawkernel()
def fill_ratios(
    starts: Array, terms: Array, selected: Array, out: Array, masks: int, tops: Array, bottoms: Array, floor: float
) -> None:
    row, mask = _row_and_mask(masks)
    if mask < masks:
        above = cp.float32(0)
        below = cp.float32(0)
        for entry in range(starts[row], starts[row + 1]):
            bit = cp.float32(selected[terms[entry]][mask])
            above += tops[entry] * bit
            below += bottoms[entry] * bit
        out[row][mask] = above / (below + floor)


@rawkernel()
def fill_deviations(starts: Array, terms: Array, selected: Array, out: Array, masks: int, weights: Array) -> None:
    row, mask = _row_and_mask(masks)
    if mask < masks:
        mean = cp.float32(0)
        count = cp.float32(0)
        for entry in range(starts[row], starts[row + 1]):
            bit = cp.float32(selected[terms[entry]][mask])
            mean += weights[entry] * bit
            count += bit
        count = max(count, cp.float32(1))
        mean /= count
        total = cp.float32(0)
        for entry in range(starts[row], starts[row + 1]):
            total += cp.abs(weights[entry] - mean) * cp.float32(selected[terms[entry]][mask])
        out[row][mask] = total / count


def masked_scores(fill: Any, rows: Array, masks: Array, *more: Any) -> Array:
    selected = cp.ascontiguousarray(masks.T, bool)
    out = cp.empty((rows.shape[0], len(masks)), cp.float32)
    blocks = len(out) * -(-len(masks) // THREADS)
    fill[blocks, THREADS](rows.indptr, rows.indices, selected, out, cp.int32(len(masks)), *more)
    return out
