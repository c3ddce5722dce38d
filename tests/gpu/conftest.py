import sys
from importlib import import_module
from importlib.util import find_spec

import pytest
from jit_emulation import Kernel

import swarmtext.backends
from swarmtext.backends.probe import cuml_problem, gpu_problem

GPU_MODULES = ("gpu_jit", "gpu_smo", "gpu_trials", "gpu_products", "gpu_masks", "gpu_svc", "gpu")


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail, rather than skip, without a working GPU")


@pytest.fixture
def missing(request):
    """Call it with the reason why a test cannot run on this machine."""
    return pytest.fail if request.config.getoption("--require-gpu", False) else pytest.skip


@pytest.fixture
def real_gpu(missing):
    """The backend on a GPU, with CuPy alone."""
    if problem := gpu_problem():
        missing(problem)
    backend = import_module("swarmtext.backends.gpu").GpuBackend()
    backend._cuml = None
    return backend


@pytest.fixture
def cuml(missing):
    """The real cuML. A machine need not have it, but one that is installed must import."""
    if find_spec("cuml") is None:
        pytest.skip("cuML is not installed")
    if problem := cuml_problem():
        missing(problem)
    return sys.modules["cuml"]


@pytest.fixture
def emulated_gpu(monkeypatch):
    """The real `GpuBackend` without cuML, on the stand-in for CuPy, with blocks of two warps."""
    import cupy_stand_in

    stand_ins = cupy_stand_in.modules()
    with pytest.MonkeyPatch.context() as importing:
        for name, module in stand_ins.items():
            importing.setitem(sys.modules, name, module)
        for name in GPU_MODULES:
            # Setting each first makes `monkeypatch` put back what was there, or nothing.
            monkeypatch.setattr(swarmtext.backends, name, None, raising=False)
            monkeypatch.setitem(sys.modules, f"swarmtext.backends.{name}", None)
            del sys.modules[f"swarmtext.backends.{name}"]
            module = import_module(f"swarmtext.backends.{name}")
            if name == "gpu_jit":
                module.THREADS, module.WARPS = 64, 2
    backend = module.GpuBackend()
    backend._cuml = None
    Kernel.launches.clear()
    return backend


@pytest.fixture(params=["emulated_gpu", "real_gpu"])
def gpu(request):
    return request.getfixturevalue(request.param)
