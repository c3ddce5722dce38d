"""All that differs between the CPU and a GPU."""

from functools import cache
from typing import TYPE_CHECKING

from swarmtext.errors import InputError, check_choice

if TYPE_CHECKING:
    from swarmtext.backends.base import Backend

BACKENDS = ("auto", "cpu", "gpu")


def choose_backend(name: str = "auto") -> "Backend":
    """`auto` takes a working GPU, and otherwise the CPU."""
    check_choice("backend", name, BACKENDS)
    return _open(name)


@cache
def _open(name: str) -> "Backend":
    if name != "cpu":
        from swarmtext.backends.probe import gpu_problem

        problem = gpu_problem()
        if problem is None:
            from swarmtext.backends.gpu import GpuBackend

            return GpuBackend()
        if name == "gpu":
            raise InputError(f"The GPU backend cannot run: {problem.rstrip('.')}. `swarmtext doctor` has the details.")
    from swarmtext.backends.cpu import CpuBackend

    return CpuBackend()
