"""Generates each kernel's CUDA source and compiles it. That needs CuPy and nvcc, but no GPU."""

import re
import shutil
import subprocess
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from jit_emulation import Kernel
from scipy import sparse
from svm_cases import Case, trial

from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.search import search
from swarmtext.engine.settings import Swarm

cupy = pytest.importorskip("cupy")
pytestmark = pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not installed")


@pytest.fixture
def argument_types(request):
    """By kernel: the types that the backend really passes, taken from an emulated run."""
    from cupyx.jit._cuda_types import CArray, Scalar

    backend = request.getfixturevalue("emulated_gpu")
    Case(rows=4).solve(backend, [trial([1], [[1, 1]])], steps_per_row=0)
    backend.products(*[sparse.eye(2, format="csr")] * 2)
    rows, masks = backend.to_device(sparse.eye(2, dtype=np.float32, format="csr")), backend.to_device(np.eye(2) > 0)
    backend.masked_ratios(rows, rows, 1.0, masks)
    backend.masked_deviations(rows, masks)
    request.getfixturevalue("monkeypatch").undo()
    return {
        kernel.function.__name__: [
            Scalar(value.dtype) if isinstance(value, np.generic) else CArray(value.dtype, value.ndim, True, True)
            for value in arguments
        ]
        for kernel, arguments in Kernel.launches
    }


@pytest.fixture
def compile_all(tmp_path):
    from cupyx.jit import _compile

    def compile_all(functions, mode="cuda"):
        source = "#include <cupy/carray.cuh>\n#include <cupy/float16.cuh>\n"
        # CuPy asks the device for these two.
        with patch.multiple(cupy._core, _full_mask=lambda: 0xFFFFFFFF, _get_warpsize=lambda: 32):
            for number, (function, attribute, types) in enumerate(functions):
                generated = _compile.transpile(function, [attribute], mode, types, None)
                source += f"namespace kernel_{number} {{\n{generated.code}\n}}\n"
        (tmp_path / "kernels.cu").write_text(source)
        headers = Path(cupy.__file__).parent / "_core" / "include"
        options = [*generated.options, "-DCUPY_JIT_NVCC", f"-I{headers}", "-arch=sm_90", "-Xptxas=-v", "--cubin"]
        done = subprocess.run(["nvcc", *options, "kernels.cu"], cwd=tmp_path, capture_output=True, text=True)

        assert done.returncode == 0, done.stderr
        assert set(re.findall(r"(\d+) bytes spill stores", done.stderr)) <= {"0"}
        assert all(int(size) <= 48 * 1024 for size in re.findall(r"(\d+) bytes smem", done.stderr))
        return source

    return compile_all


def test_every_kernel_compiles_and_keeps_to_its_registers(argument_types, compile_all):
    smo, products, masks = (import_module(f"swarmtext.backends.gpu.{name}") for name in ("smo", "products", "masks"))
    forms = [(1, True), (1, False), (smo.SHARED_ROWS, True), (smo.SHARED_ROWS + 1, False)]
    solvers = [smo.smo_kernel(smo.padded_rows(rows), shared) for rows, shared in forms]
    kernels = [*solvers, smo.fill_kernels, products.add_products, masks.fill_ratios, masks.fill_deviations]
    assert {kernel.__name__ for kernel in kernels} == set(argument_types)

    compile_all([(kernel._func, "__global__", argument_types[kernel.__name__]) for kernel in kernels])


def test_the_mayflys_fused_steps_compile_without_doubles(emulated_gpu, monkeypatch, request):
    from cupy_stand_in import vectorized
    from cupyx.jit._cuda_types import Scalar

    search(Swarm(Mayfly, 4, 2, paper=True).launch(8, emulated_gpu), lambda masks: masks.sum(axis=1))
    monkeypatch.undo()
    assert len(vectorized) == 4
    steps = [(function, "__device__", list(map(Scalar, types))) for function, types in vectorized.items()]
    assert "double" not in request.getfixturevalue("compile_all")(steps, mode="numpy")  # as `cupy.vectorize` does
