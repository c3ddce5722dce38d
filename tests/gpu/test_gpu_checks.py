"""Each check passes on a sound GPU and fails on its own fault, in a process that may come to any end."""

import json
import sys
from pathlib import Path
from types import SimpleNamespace

import cupy_stand_in
import numpy as np
import psutil
import pytest
from jit_emulation import Kernel

from swarmtext import backends
from swarmtext.backends.gpu import check_process, checks, probe
from swarmtext.backends.gpu.check_process import run_checks
from swarmtext.backends.gpu.checks import CUML_CHECKS, CUPY_CHECKS, CheckFailed
from swarmtext.backends.gpu.verdict import gpu_verdict
from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.search import search
from swarmtext.engine.settings import Swarm

CHECKS = CUPY_CHECKS | CUML_CHECKS


@pytest.mark.parametrize("name", CUPY_CHECKS)
def test_a_sound_gpu_passes(gpu, name):
    assert CUPY_CHECKS[name](gpu) is None


@pytest.mark.parametrize("name", CUML_CHECKS)
def test_a_sound_cuml_passes(gpu_with_cuml, name):
    assert CUML_CHECKS[name](gpu_with_cuml) is None


def test_auto_takes_a_real_gpu(real_gpu):
    verdict = gpu_verdict(afresh=True)
    assert verdict.checks == dict.fromkeys(CHECKS if probe.has_cuml() else CUPY_CHECKS)
    assert gpu_verdict() == type(verdict)()  # remembered
    assert backends._open.__wrapped__("auto").name == "gpu"


def test_the_checks_run_every_kernel_and_every_fused_step_of_a_search(emulated_gpu, monkeypatch):
    monkeypatch.setattr(cupy_stand_in, "vectorized", {})
    search(Swarm(Mayfly, 4, 2, paper=True).launch(8, emulated_gpu), lambda masks: masks.sum(axis=1))
    in_a_search = dict(cupy_stand_in.vectorized)
    cupy_stand_in.vectorized.clear()
    for check in CUPY_CHECKS.values():
        check(emulated_gpu)
    assert cupy_stand_in.vectorized == in_a_search

    modules = [module for name, module in sys.modules.items() if name.startswith("swarmtext.backends.gpu.")]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Kernel)}
    solvers = {backends.gpu.smo.smo_kernel(backends.gpu.smo.padded_rows(1), shared) for shared in (True, False)}
    assert {kernel for kernel, _ in Kernel.launches} == solvers | {kernel for kernel in kernels if not kernel.device}


@pytest.mark.parametrize(
    ("name", "owner", "attribute"),
    [
        ("array operations", "xp", "cumsum"),
        ("cuBLAS", cupy_stand_in.DeviceArray, "__matmul__"),
        ("cuSPARSE", cupy_stand_in.DeviceMatrix, "__matmul__"),
        ("cuSOLVER", np.linalg, "eigh"),
        ("sparse products", "backend", "sparse_products"),
        ("mask ratios", "backend", "masked_scores"),
        ("mask deviations", "backend", "masked_scores"),
        ("kernel matrices", "trials", "kernel_matrices"),
        ("SMO in shared memory", "trials", "kernel_matrices"),
        ("SMO in global memory", "trials", "kernel_matrices"),
    ],
)
def test_an_answer_that_is_a_tenth_out_fails_its_check(emulated_gpu, monkeypatch, name, owner, attribute):
    if isinstance(owner, str):
        owner = emulated_gpu.xp if owner == "xp" else getattr(backends.gpu, owner)
    sound = getattr(owner, attribute)

    def faulty(*arguments, **keywords):
        result = sound(*arguments, **keywords)
        return (result[0], 1.1 * result[1]) if isinstance(result, tuple) else 1.1 * result

    monkeypatch.setattr(owner, attribute, faulty)
    with pytest.raises(CheckFailed, match="differs"):
        CHECKS[name](emulated_gpu)


def test_wrong_bits_draws_and_estimators_fail_their_checks(emulated_gpu, monkeypatch):
    gpu, zeros = emulated_gpu, emulated_gpu.xp.zeros
    gpu._cuml = cupy_stand_in.cuml
    fit_svc = gpu.fit_svc
    monkeypatch.setattr(gpu, "fused", lambda step: lambda first, *others: first)
    monkeypatch.setattr(gpu, "kmeans", lambda points, *settings: zeros(len(points)))
    monkeypatch.setattr(gpu, "fit_svc", lambda *given, **settings: fit_svc(*given, **settings)._replace(bias=np.nan))
    monkeypatch.setattr(gpu.xp.random, "default_rng", lambda seed: SimpleNamespace(random=zeros, standard_normal=zeros))
    for name in ("mayfly steps", "cuRAND", *CUML_CHECKS):
        with pytest.raises(CheckFailed, match="differs"):
            CHECKS[name](gpu)


@pytest.mark.parametrize("name", CUML_CHECKS)
def test_scikit_learn_does_not_pass_for_a_cuml_that_will_not_import(emulated_gpu, monkeypatch, name):
    monkeypatch.setattr(checks, "cuml_problem", lambda: "cuML does not import (no libcuml)")
    with pytest.raises(CheckFailed, match="no libcuml"):
        CUML_CHECKS[name](emulated_gpu)


@pytest.fixture
def faults(monkeypatch):
    """Call it with the fault that each check is to meet in the child process."""
    earlier, script = set(psutil.Process().children()), str(Path(__file__).with_name("stand_in_checks.py"))
    yield lambda by_check: monkeypatch.setattr(
        check_process, "_COMMAND", [sys.executable, script, json.dumps(by_check)]
    )
    assert set(psutil.Process().children()) <= earlier


def test_a_crash_or_a_spoilt_context_fails_only_its_own_check(faults):
    faults({"array operations": "chatter", "cuBLAS": "crash", "cuSOLVER": "spoil"})
    assert run_checks(list(CUPY_CHECKS), 0, past_failures=True) == dict.fromkeys(CUPY_CHECKS) | {
        "cuBLAS": "its process ended with status 139: last words",
        "cuSOLVER": "RuntimeError: cudaErrorIllegalAddress",
    }


def test_a_check_that_hangs_is_ended_and_auto_waits_for_no_other(faults, monkeypatch):
    faults({"cuBLAS": "hang"})
    monkeypatch.setattr(check_process, "SECONDS_A_CHECK", 0.5)
    assert run_checks(["cuBLAS", "cuRAND"], 0, past_failures=False) == {"cuBLAS": "it gave no answer in 0.5 s"}


def test_a_process_that_cannot_start_is_a_reason(monkeypatch, tmp_path):
    monkeypatch.setattr(check_process, "_COMMAND", [tmp_path / "python"])
    assert "did not start" in run_checks(["cuBLAS"], 0, past_failures=False)["cuBLAS"]


def test_the_child_imports_our_packages_and_not_the_working_folders(monkeypatch, tmp_path):
    for folder, module in [("ours", "cupy"), ("working", "json")]:
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{module}.py").write_text(f"raise ImportError('from {folder}')")
    monkeypatch.setattr(sys, "path", [str(tmp_path / "ours"), *(str(Path(entry).resolve()) for entry in sys.path)])
    monkeypatch.chdir(tmp_path / "working")
    assert run_checks(["cuBLAS"], 0, past_failures=False) == {"cuBLAS": "ImportError: from ours"}
