"""The `doctor` job: what is installed, which backend runs, and why."""

import platform
import shutil
from importlib.metadata import PackageNotFoundError, version

import numpy as np

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Backend, SvmTrial
from swarmtext.backends.gpu.probe import describe_gpu, first_line, has_cuml
from swarmtext.backends.gpu.verdict import Verdict, gpu_verdict
from swarmtext.backends.memory_budget import free_on_host

_REQUIRED = ("swarmtext", "numpy", "scipy", "scikit-learn", "numba")
_EXTRAS = {
    "dask": "distributed",
    "dask-cuda": "dask-cuda",
    "encoder": "sentence-transformers",
    "optuna": "optuna",
    "serve": "fastapi",
}
_CUPY_BUILDS = ("cupy", "cupy-cuda12x", "cupy-cuda13x")
_CUML_BUILDS = ("cuml", "cuml-cu12", "cuml-cu13")

Finding = dict[str, str]  # name, status (ok, absent or problem) and detail


def diagnose() -> dict:
    """Runs every check of the GPU afresh, which renews the verdict that `auto` goes by."""
    verdict = gpu_verdict(afresh=True)
    findings = [
        _finding("Python", "ok", f"{platform.python_version()} on {platform.system()} {platform.machine()}"),
        _finding("Memory", "ok", f"{free_on_host() / 2**30:.1f} GiB free"),
        *(_package(name, "Reinstall swarmtext.") for name in _REQUIRED),
        *(_package(name, f'Optional: pip install ".[{extra}]"') for extra, name in _EXTRAS.items()),
        _cpu_solver(choose_backend("cpu")),
        *_gpu_findings(verdict),
        *(_check(name, problem) for name, problem in verdict.checks.items()),
    ]
    backend, reason = ("cpu", verdict.problem) if verdict.problem else ("gpu", "a GPU passed its checks")
    return {"backend": backend, "reason": reason, "findings": findings}


def _finding(name: str, status: str, detail: str) -> Finding:
    return {"name": name, "status": status, "detail": detail}


def _version(package: str) -> str | None:
    try:
        return version(package)
    except PackageNotFoundError:
        return None


def _package(name: str, advice: str) -> Finding:
    found = _version(name)
    return _finding(name, "ok", found) if found else _finding(name, "absent", advice)


def _builds(packages: tuple[str, ...]) -> list[str]:
    return [f"{package} {found}" for package in packages if (found := _version(package))]


def _gpu_findings(verdict: Verdict) -> list[Finding]:
    problem, builds = verdict.problem, _builds(_CUPY_BUILDS)
    if verdict.absent and not builds:
        if shutil.which("nvidia-smi") is None:
            return [_finding("GPU", "absent", "Neither NVIDIA's nvidia-smi nor CuPy is installed.")]
        advice = 'pip install ".[cuda12]" or ".[cuda13]", to match the CUDA version that nvidia-smi shows'
        return [_finding("GPU", "problem", f"There is an NVIDIA driver but no CuPy: {advice}.")]
    cupy = _finding("CuPy", "ok", ", ".join(builds))
    if len(builds) > 1:
        cupy = _finding("CuPy", "problem", f"{' and '.join(builds)} overwrite each other. Remove all and install one.")
    if problem:
        return [cupy, _finding("GPU", "problem", problem)]
    cuml, instead = (
        _finding("cuML", "ok", ", ".join(_builds(_CUML_BUILDS))),
        "K-means++ and the library solver use the CPU.",
    )
    if not has_cuml():
        cuml = _finding("cuML", "absent", f"The cuda12 and cuda13 extras bring it, on Linux. {instead}")
    elif verdict.cuml_problem:
        cuml = _finding("cuML", "problem", f"It is set aside, since {verdict.cuml_problem}. {instead}")
    return [cupy, _finding("GPU", "ok", describe_gpu()), cuml]


def _check(name: str, problem: str | None) -> Finding:
    return _finding(f"Check of {name}", "problem" if problem else "ok", problem or "agrees with the CPU")


def _cpu_solver(backend: Backend) -> Finding:
    """Compiles the batched solver and gives it two rows, which must land on opposite margins."""
    name = "Batched solver"
    distances, own = 1 - np.eye(2, dtype=np.float32)[None], np.array([[True, False]])
    trial = SvmTrial(np.ones(1, np.float32), np.full((1, 2), 10, np.float32))
    try:
        (solution,) = backend.solve_svms(distances, own, np.ones((1, 2), np.float32), [trial], 1e-3, 10)
    except Exception as error:  # explaining a broken compiler is this job's purpose
        return _finding(name, "problem", f"It does not run ({first_line(error)}). Use --solver library.")
    if not np.allclose(solution.values.ravel(), [1, -1], atol=1e-2):
        return _finding(name, "problem", "It got a test problem wrong. Use --solver library.")
    return _finding(name, "ok", "solved a test problem on the CPU")
