"""Whether a GPU can be trusted. Its checks run once for each device and set of versions."""

import hashlib
import json
import os
import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from swarmtext.backends.gpu import probe

FAILURE_SECONDS = 3600  # a failure expires after this, since a busy GPU can cause one
_BUSY_OR_FULL = re.compile(r"out.of.memory|MemoryError|ALLOC_FAILED|bad_alloc|busy|DEVICE.?.UNAVAILABLE", re.IGNORECASE)


@dataclass(frozen=True)
class Verdict:
    problem: str | None = None  # why the GPU backend cannot run
    cuml_problem: str | None = None  # why it must do without a cuML that is installed
    absent: bool = False  # there is no CuPy or no device, so nothing has gone wrong
    checks: dict[str, str | None] = field(default_factory=dict)  # those that ran just now, each with its problem


def gpu_verdict(afresh: bool = False) -> Verdict:
    """With `afresh`, every check runs, even after a failure, and renews what is remembered."""
    if unseen := probe.gpu_problem():
        return Verdict(unseen.reason, absent=unseen.absent)
    try:
        device, identity = probe.identify_gpu()
    except Exception as error:  # as when CUDA's compiler is missing
        return Verdict(probe.unusable(error))
    path = _verdict_path(identity)
    verdict = None if afresh else _recall(path)
    if verdict is None:
        verdict = _check(device, afresh)
        _remember(path, verdict)
    # Last, since a GPU in exclusive mode would refuse the checks' process once this one had used it.
    return verdict if verdict.problem else replace(verdict, problem=probe.busy_problem())


def _check(device: int, every: bool) -> Verdict:
    from swarmtext.backends.gpu.check_process import run_checks
    from swarmtext.backends.gpu.checks import CUML_CHECKS, CUPY_CHECKS

    checks = run_checks([*CUPY_CHECKS, *(CUML_CHECKS if probe.has_cuml() else ())], device, past_failures=every)
    for name, problem in checks.items():
        if problem:
            reason = f"the GPU failed the check of {name} ({problem.rstrip('.')})"
            return Verdict(None, reason, checks=checks) if name in CUML_CHECKS else Verdict(reason, checks=checks)
    return Verdict(checks=checks)


def _verdict_path(identity: str) -> Path:
    """Beside CuPy's compiled kernels, so that a machine or a container that keeps those keeps this too."""
    # All packages count, since cuML and CUDA's libraries are dozens of them.
    packages = sorted({name for folder in sys.path for name in _packages_in(folder)})
    digest = hashlib.sha256(repr((identity, sys.version, packages)).encode())
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    folder = os.environ.get("CUPY_CACHE_DIR") or os.path.expanduser("~/.cupy/kernel_cache")  # noqa: PTH111 (needs no home)
    return Path(folder, f"swarmtext-{digest.hexdigest()[:32]}.json")


def _packages_in(folder: str) -> list[str]:
    """Their folders' names, which hold their versions. Reading each one's metadata would slow every start."""
    with suppress(OSError):
        return [entry.name for entry in Path(folder).iterdir() if entry.suffix == ".dist-info"]
    return []


def _recall(path: Path) -> Verdict | None:
    """A file that is damaged, or that another process has half written, counts as none."""
    with suppress(OSError, ValueError):
        match json.loads(path.read_bytes()):
            case {"problem": None, "cuml_problem": None}:
                return Verdict()
            case {"problem": str() | None as problem, "cuml_problem": str() | None as cuml_problem}:
                is_recent = abs(time.time() - path.stat().st_mtime) < FAILURE_SECONDS
                return Verdict(problem, cuml_problem) if is_recent and (problem or cuml_problem) else None
    return None


def _remember(path: Path, verdict: Verdict) -> None:
    if not _BUSY_OR_FULL.search(verdict.problem or verdict.cuml_problem or ""):
        with suppress(OSError):  # the next process then checks again
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps({"problem": verdict.problem, "cuml_problem": verdict.cuml_problem}))
