"""Finds out whether a GPU really works, by computing on it."""

from functools import cache
from importlib.util import find_spec


@cache
def gpu_problem() -> str | None:
    """Why the GPU backend cannot run, or None if it can."""
    if find_spec("cupy") is None:
        return "CuPy is not installed (the cuda12 and cuda13 extras bring it)"
    try:
        import cupy

        if cupy.cuda.runtime.getDeviceCount() == 0:
            return "CUDA finds no device"
        # CUDA's libraries load on first use, so a missing one would otherwise fail in the middle of a job.
        import cupyx.scipy.sparse

        ones = cupy.ones((2, 2), cupy.float32)
        total = float((cupyx.scipy.sparse.csr_matrix(ones) @ (ones @ ones)).sum())
    except Exception as error:  # the driver, the loader and the compiler each raise their own types
        return f"CuPy cannot use a GPU ({first_line(error)})"
    return None if total == 16 else "the GPU got a test product wrong"


@cache
def cuml_problem() -> str | None:
    """Imports cuML, and says why if that fails."""
    if find_spec("cuml") is None:
        return "cuML is not installed (the cuda12 and cuda13 extras bring it, on Linux)"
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
