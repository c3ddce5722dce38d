import sys
from importlib import import_module

import cupy_stand_in
import pytest
from jit_emulation import Kernel

from swarmtext.backends.gpu.probe import cuml_problem, gpu_problem, has_cuml


def pytest_addoption(parser):
    parser.addoption("--require-gpu", action="store_true", help="fail, rather than skip, without a working GPU")


@pytest.fixture
def missing(request):
    """Call it with the reason why a test cannot run on this machine."""
    return pytest.fail if request.config.getoption("--require-gpu", False) else pytest.skip


@pytest.fixture
def real_gpu(missing):
    """The backend on a GPU, with CuPy alone. It skips the checks, so that one fault does not hide the other results."""
    if problem := gpu_problem():
        missing(problem.reason)
    backend = import_module("swarmtext.backends.gpu.backend").GpuBackend()
    backend._cuml = None
    return backend


@pytest.fixture
def cuml(missing):
    """The real cuML. A machine need not have it, but one that is installed must import."""
    if not has_cuml():
        pytest.skip("cuML is not installed")
    if problem := cuml_problem():
        missing(problem)
    return sys.modules["cuml"]


@pytest.fixture
def emulated_gpu(monkeypatch):
    """The real `GpuBackend` without cuML, on the stand-in for CuPy."""
    backend = cupy_stand_in.import_backend(monkeypatch).GpuBackend()
    backend._cuml = None
    Kernel.launches.clear()
    return backend


@pytest.fixture(params=["emulated_gpu", "real_gpu"])
def gpu(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def gpu_with_cuml(gpu, request):
    gpu._cuml = cupy_stand_in.cuml if gpu.xp.ndarray is cupy_stand_in.DeviceArray else request.getfixturevalue("cuml")
    return gpu
