"""Runs the Python source of a `cupyx.jit` kernel on the CPU, each thread as a generator.

A thread pauses at a shuffle or a barrier. Each warp runs all the way to a barrier before the next one starts, in a
random order, so a missing barrier changes the result. Indices are checked, and shared memory starts as rubbish.
"""

import ast
import inspect
import random
import textwrap
from functools import cached_property, partial
from types import SimpleNamespace

import numpy as np

_LANES = 32
_BARRIER, _FINISHED = "barrier", "finished"

threadIdx, blockIdx = SimpleNamespace(x=0), SimpleNamespace(x=0)
_block = SimpleNamespace(shared=[], declared={})


def rawkernel(*, device=False):
    return partial(Kernel, device=device)


def unrolled_range(*bounds, unroll=None):
    return range(*bounds)


def syncthreads():
    yield _BARRIER


def shfl_xor_sync(mask, value, partner):
    assert mask == 2**_LANES - 1
    return (yield value, partner)


def shared_memory(dtype, size):
    number = _block.declared[threadIdx.x] = _block.declared.get(threadIdx.x, -1) + 1
    if number == len(_block.shared):
        _block.shared.append(rubbish(size, dtype).view(_Memory))
    return _block.shared[number]


def rubbish(shape, dtype=float):
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else 99, dtype)


jit = SimpleNamespace(
    rawkernel=rawkernel,
    range=unrolled_range,
    syncthreads=syncthreads,
    shfl_xor_sync=shfl_xor_sync,
    shared_memory=shared_memory,
    threadIdx=threadIdx,
    blockIdx=blockIdx,
)


class _Memory(np.ndarray):
    def __getitem__(self, index):
        assert index >= 0, "CUDA does not count from the end"
        return super().__getitem__(index)


class Kernel:
    launches = []  # (kernel, arguments)

    def __init__(self, function, device):
        self.function, self.device = function, device

    @cached_property
    def generator(self):
        """The function, with `yield from` before each call that may pause."""
        found = inspect.getclosurevars(self.function)
        names = {**self.function.__globals__, **found.nonlocals, "cp": np}
        called = {name: value.generator for name, value in found.globals.items() if isinstance(value, Kernel)}
        pausing = {"jit.syncthreads", "jit.shfl_xor_sync", *called}

        class Pauses(ast.NodeTransformer):
            def visit_Call(self, node):
                self.generic_visit(node)
                return ast.YieldFrom(node) if ast.unparse(node.func) in pausing else node

        lines, first = inspect.getsourcelines(self.function)
        tree = Pauses().visit(ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first - 1))
        tree.body[0].decorator_list = []
        tree.body[0].body.append(ast.Expr(ast.YieldFrom(ast.Tuple([], ast.Load()))))
        names.update(called, Array=None)
        exec(compile(ast.fix_missing_locations(tree), inspect.getfile(self.function), "exec"), names)
        return names[self.function.__name__]

    def __getitem__(self, sizes):
        blocks, threads = sizes
        assert blocks > 0 and threads % _LANES == 0

        def launch(*given):
            arguments = [value if isinstance(value, np.generic) else value.get_memory() for value in given]
            self.launches.append((self, arguments))
            arguments = [value.view(_Memory) if value.ndim else value for value in arguments]
            order = random.Random(0)
            for blockIdx.x in range(blocks):
                _block.shared, _block.declared = [], {}
                with np.errstate(over="ignore"):
                    _run_block([self.generator(*arguments) for _ in range(threads)], order)

        return launch


def _run_block(threads, order):
    warps = list(range(0, len(threads), _LANES))
    reached = {_BARRIER}
    while reached == {_BARRIER}:
        order.shuffle(warps)
        reached = {_run_warp(threads, first) for first in warps}
    assert reached == {_FINISHED}, "some warps wait at a barrier that the others never reach"


def _run_warp(threads, first):
    replies = [None] * _LANES
    while True:
        pauses = []
        for threadIdx.x, reply in enumerate(replies, first):
            try:
                pauses.append(threads[threadIdx.x].send(reply))
            except StopIteration:
                pauses.append(_FINISHED)
        if any(isinstance(pause, str) for pause in pauses):
            assert len(set(pauses)) == 1, "a warp's lanes have parted"
            return pauses[0]
        replies = [pauses[lane ^ partner][0] for lane, (_, partner) in enumerate(pauses)]
