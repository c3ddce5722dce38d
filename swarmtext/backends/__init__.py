"""All that differs between the CPU and a GPU."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from swarmtext.errors import InputError, check_choice
from swarmtext.messages import translatable

if TYPE_CHECKING:
    from swarmtext.backends.base import Backend

BACKENDS = ("auto", "cpu", "gpu")
RECHECK = "`swarmtext doctor` checks again"
# Under `auto`, smaller predictions don't wait for a GPU library to load. Both limits are under a full batch, so a large
# file is on the GPU from its first row.
GPU_WORTHWHILE_ROWS, GPU_WORTHWHILE_CHARACTERS = 5_000, 2_000_000


class GpuUnusable(InputError):
    def __init__(self, message: str, notes: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.notes = notes  # for the CPU backend that takes the GPU's place


def choose_backend(name: str = "auto") -> "Backend":
    """`auto` takes a GPU that has passed its checks, and otherwise the CPU, whose `notes` then say why."""
    check_choice("backend", name, BACKENDS)
    return _open(name)


def prediction_backend(name: str, rows: int = 0, characters: int = 0) -> "Backend":
    is_small = rows <= GPU_WORTHWHILE_ROWS and characters <= GPU_WORTHWHILE_CHARACTERS
    return choose_backend("cpu" if name == "auto" and is_small else name)


def name_backends(names: Iterable[str]) -> str:
    return " and ".join(sorted(set(names)))


@cache
def _open(name: str) -> "Backend":
    if name == "gpu":
        return _open_gpu()
    from swarmtext.backends.cpu.backend import CpuBackend

    try:
        return CpuBackend() if name == "cpu" else _open("gpu")
    except GpuUnusable as error:
        return CpuBackend(error.notes)


def _open_gpu() -> "Backend":
    from swarmtext.backends.gpu.verdict import gpu_verdict

    verdict = gpu_verdict()
    if verdict.problem:
        notes = (
            ()
            if verdict.absent
            else (
                translatable(
                    "The CPU was used, since {reason}; `swarmtext doctor` checks again.", reason=verdict.problem
                ),
            )
        )
        raise GpuUnusable(f"The GPU backend cannot run: {verdict.problem}; {RECHECK}.", notes)
    from swarmtext.backends.gpu.backend import GpuBackend

    return GpuBackend(verdict.cuml_problem)
