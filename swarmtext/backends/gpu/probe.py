"""Quick questions to CuPy and cuML about this machine."""

from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

_NO_DEVICE = 100  # cudaErrorNoDevice


class GpuProblem(NamedTuple):
    reason: str
    absent: bool = False  # there is no CuPy or no device, as opposed to a broken one


def gpu_problem() -> GpuProblem | None:
    """Why CuPy sees no GPU, or None if it sees one. Nothing runs on it."""
    if find_spec("cupy") is None:
        return GpuProblem("CuPy is not installed (the cuda12 and cuda13 extras bring it)", absent=True)
    try:
        import cupy

        if cupy.cuda.runtime.driverGetVersion() == 0:
            return GpuProblem("there is no NVIDIA driver", absent=True)
        if cupy.cuda.runtime.getDeviceCount():
            return None
    except Exception as error:  # the driver and the loader each raise their own types
        if getattr(error, "status", None) != _NO_DEVICE:
            return GpuProblem(unusable(error))
    return GpuProblem("CUDA finds no device", absent=True)


def identify_gpu() -> tuple[int, str]:
    """The current device's number, and what tells it and its CUDA from any other. Nothing runs on it."""
    import cupy

    runtime, release = cupy.cuda.runtime, b""
    with suppress(OSError):  # CUDA's own number is the same for many releases of the driver
        release = Path("/proc/driver/nvidia/version").read_bytes()
    device = runtime.getDevice()
    properties = runtime.getDeviceProperties(device)
    versions = runtime.driverGetVersion(), runtime.runtimeGetVersion(), cupy.cuda.nvrtc.getVersion(), cupy.__version__
    return device, repr((properties["name"], properties["uuid"][:16], release, versions))  # CuPy reads past the UUID


def busy_problem() -> str | None:
    """Why this process cannot compute on a GPU that has passed its checks: it may be taken, or full."""
    try:
        import cupy

        cupy.ones(1).get()
    except Exception as error:
        return unusable(error)
    return None


def unusable(error: Exception) -> str:
    return f"CuPy cannot use a GPU ({first_line(error)})"


def has_cuml() -> bool:
    return find_spec("cuml") is not None


@cache
def cuml_problem() -> str | None:
    """Imports cuML, and says why if that fails."""
    try:
        import cupy

        # Importing cuML swaps CuPy's memory pool for an allocator that calls the driver for every array.
        allocator = cupy.cuda.get_allocator()
        try:
            import cuml  # noqa: F401
        finally:
            cupy.cuda.set_allocator(allocator)
    except Exception as error:
        return f"cuML does not import ({first_line(error)})"
    return None


def first_line(error: Exception) -> str:
    lines = (line.strip() for line in str(error).splitlines())
    return next((line for line in lines if line.strip("=")), type(error).__name__)


def describe_gpu() -> str:
    """For a GPU that works."""
    import cupy

    runtime = cupy.cuda.runtime
    free, total = (size / 2**30 for size in runtime.memGetInfo())
    name = runtime.getDeviceProperties(runtime.getDevice())["name"].decode()
    major, minor = divmod(runtime.driverGetVersion() // 10, 100)
    return f"{name}, {free:.1f} of {total:.1f} GiB free, driver for CUDA {major}.{minor}"
