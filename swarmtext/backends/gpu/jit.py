"""What the GPU kernels share.

`cupyx.jit` turns these functions into CUDA C++. A literal is an int32 or a float32 there, a name keeps the type of its
first value, and int32 does not mix with the uint32 of thread indices.
"""

import warnings
from collections.abc import Callable
from typing import Any

import cupy as cp
from cupyx import jit

# A block of this size can be launched however many registers the compiler takes.
THREADS = 256
WARPS = THREADS // 32
_ALL_LANES = 0xFFFFFFFF


def rawkernel(device: bool = False) -> Callable[[Callable], Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", FutureWarning)  # "experimental", which is why the CuPy version is bounded
        return jit.rawkernel(device=device)


@rawkernel(device=True)
def _keep_larger(value: float, index: int, partner: int) -> tuple[float, int]:
    other_value = jit.shfl_xor_sync(_ALL_LANES, value, partner)
    other_index = jit.shfl_xor_sync(_ALL_LANES, index, partner)
    if other_value > value or (other_value == value and other_index < index):
        value = other_value
        index = other_index
    return value, index


@rawkernel(device=True)
def block_max(value: float, index: int, values: Any, indices: Any, turn: int) -> tuple[float, int]:
    """The block's largest value and its index, the lowest on a tie. Every thread gets the same answer.

    Each `turn` has its own `WARPS` places in the shared `values` and `indices`, and needs a barrier between two uses.
    """
    thread = cp.int32(jit.threadIdx.x)
    for bit in jit.range(5, unroll=True):
        value, index = _keep_larger(value, index, 1 << bit)
    if thread & 31 == 0:
        values[turn * WARPS + (thread >> 5)] = value
        indices[turn * WARPS + (thread >> 5)] = index
    jit.syncthreads()
    value = values[turn * WARPS + (thread & (WARPS - 1))]
    index = indices[turn * WARPS + (thread & (WARPS - 1))]
    for bit in jit.range(WARPS.bit_length() - 1, unroll=True):
        value, index = _keep_larger(value, index, 1 << bit)
    return value, index
