"""What `auto`, `gpu` and `doctor` make of the checks, and what is remembered of them."""

import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from threading import Barrier
from types import SimpleNamespace

import cupy_stand_in
import pytest

from swarmtext import InputError, backends
from swarmtext.backends import choose_backend
from swarmtext.backends.gpu import check_process, probe, verdict
from swarmtext.backends.gpu.checks import CUML_CHECKS, CUPY_CHECKS
from swarmtext.jobs import doctor
from swarmtext.remote.pool import check_backend


class Machine:
    """Has a GPU, CuPy and cuML. Its checks meet the `faults`, and `runs` lists those that ran."""

    def __init__(self, folder):
        self.folder, self.cupy = folder, cupy_stand_in.modules()["cupy"]
        self.installed, self.faults, self.runs = {"cupy", "cuml"}, {}, []

    def run_until_failure(self, names, device):
        results = {}
        for name in names:
            self.runs.append(name)
            results[name] = self.faults.get(name)
            if results[name]:
                break
        return results

    def start(self, name="auto"):
        """The backend that a new process gets."""
        backends._open.cache_clear()
        self.runs.clear()
        return choose_backend(name)

    def age(self, seconds):
        for path in self.folder.iterdir():
            os.utime(path, (0, path.stat().st_mtime - seconds))

    def diagnose(self):
        summary = doctor.diagnose()
        return summary | {finding["name"]: finding for finding in summary["findings"]}


@pytest.fixture
def machine(emulated_gpu, monkeypatch, tmp_path):
    machine = Machine(tmp_path / "cache")
    monkeypatch.setenv("CUPY_CACHE_DIR", str(machine.folder))
    monkeypatch.setitem(sys.modules, "cupy", machine.cupy)
    monkeypatch.setitem(sys.modules, "cuml", cupy_stand_in.cuml)
    monkeypatch.setattr(probe, "find_spec", lambda name: name if name in machine.installed else None)
    monkeypatch.setattr(backends.gpu.backend, "cuml_problem", lambda: None)
    monkeypatch.setattr(backends, "_open", cache(backends._open.__wrapped__))
    monkeypatch.setattr(check_process, "_run_until_failure", machine.run_until_failure)
    monkeypatch.setattr(doctor, "_version", {"cupy-cuda13x": "14.2.0", "cuml-cu13": "26.10.0"}.get)
    return machine


def raising(message, status=None):
    def call(*arguments):
        error = RuntimeError(message)
        error.status = status
        raise error

    return call


def test_a_gpu_is_checked_before_its_first_use_and_never_again(machine):
    backend = machine.start()
    assert (backend.name, backend.library, backend.notes) == ("gpu", "cuML", ())
    assert choose_backend("gpu") is backend and machine.runs == [*CUPY_CHECKS, *CUML_CHECKS]
    machine.age(10**8)
    assert machine.start().name == "gpu" and not machine.runs


def test_another_device_version_or_kernel_is_checked_anew(machine, monkeypatch, tmp_path):
    cuda, kernel = machine.cupy.cuda, tmp_path / "backends" / "gpu" / "smo.py"
    kernel.parent.mkdir(parents=True)
    monkeypatch.setattr(verdict, "__file__", str(kernel))
    monkeypatch.syspath_prepend(tmp_path)
    changes = [
        lambda: kernel.write_text("one"),
        lambda: kernel.write_text("two"),
        lambda: setattr(cuda.runtime, "getDeviceProperties", lambda device: {"name": b"Stand-in", "uuid": b"other"}),
        lambda: setattr(cuda.runtime, "driverGetVersion", lambda: 13010),
        lambda: setattr(cuda.runtime, "runtimeGetVersion", lambda: 13030),
        lambda: setattr(cuda.nvrtc, "getVersion", lambda: (13, 1)),
        lambda: setattr(machine.cupy, "__version__", "14.3.0"),
        (tmp_path / "cuml_cu13-26.12.0.dist-info").mkdir,
        (tmp_path / "swarmtext-99.0.dist-info").mkdir,
    ]
    for change in changes:
        change()
        assert machine.start().name == "gpu" and machine.runs
        assert machine.start().name == "gpu" and not machine.runs


def test_after_a_failure_auto_takes_the_cpu_and_gpu_is_refused_and_both_say_why(machine):
    machine.faults = {"cuSOLVER": "its answer differs from the CPU's"}
    reason = "the GPU failed the check of cuSOLVER (its answer differs from the CPU's)"
    for expected_runs in (["array operations", "cuBLAS", "cuSPARSE", "cuSOLVER"], []):
        backend = machine.start()
        assert backend.name == "cpu" and machine.runs == expected_runs
        assert backend.notes == (f"The CPU was used, since {reason}; `swarmtext doctor` checks again.",)
    assert choose_backend("cpu").notes == ()
    with pytest.raises(InputError) as refusal:
        machine.start("gpu")
    assert reason in str(pickle.loads(pickle.dumps(refusal.value)))  # as a Dask worker sends it


@pytest.mark.parametrize("check", ["cuBLAS", "cuML's SVC"])
def test_a_failure_is_believed_for_an_hour(machine, check):
    machine.faults = {check: "it gave no answer in 120 s"}
    assert machine.start().notes
    machine.faults = {}
    machine.age(3000)
    assert machine.start().notes
    machine.age(700)
    assert not machine.start().notes


@pytest.mark.parametrize(
    ("check", "fault"),
    [
        ("array operations", "CUDARuntimeError: cudaErrorDevicesUnavailable: CUDA-capable device(s) is/are busy"),
        ("array operations", "CUDARuntimeError: cudaErrorMemoryAllocation: out of memory"),
        ("mask ratios", "CUDADriverError: CUDA_ERROR_OUT_OF_MEMORY"),
        ("cuBLAS", "CUBLASError: CUBLAS_STATUS_ALLOC_FAILED"),
        ("cuML's K-means", "MemoryError: std::bad_alloc"),
    ],
)
def test_a_busy_or_full_gpu_is_not_remembered_as_broken(machine, check, fault):
    machine.faults = {check: fault}
    assert fault in machine.start().notes[0]
    machine.faults = {}
    assert machine.start().library == "cuML"


def test_a_trusted_gpu_that_is_full_now_is_passed_over_this_once(machine, monkeypatch):
    machine.start()
    with monkeypatch.context() as patch:
        patch.setitem(vars(machine.cupy), "ones", raising("out of memory"))
        backend = machine.start()
    assert backend.name == "cpu" and "out of memory" in backend.notes[0]
    assert machine.start().name == "gpu" and not machine.runs


def test_a_broken_cuml_is_set_aside_and_the_gpu_kept(machine):
    machine.faults = {"cuML's SVC": "its process ended with status -11"}
    for name in ("auto", "gpu"):
        backend = machine.start(name)
        assert (backend.name, backend.library) == ("gpu", "scikit-learn")
        (note,) = backend.notes
        assert "without cuML" in note and "status -11" in note


def test_a_cuml_that_passed_but_does_not_import_here_is_set_aside(machine, monkeypatch):
    monkeypatch.setattr(backends.gpu.backend, "cuml_problem", lambda: "cuML does not import (undefined symbol)")
    backend = machine.start()
    assert backend.library == "scikit-learn" and "undefined symbol" in backend.notes[0]


def test_a_missing_cuml_is_neither_checked_nor_remarked_on(machine):
    machine.installed = {"cupy"}
    backend = machine.start()
    assert (backend.name, backend.library, backend.notes) == ("gpu", "scikit-learn", ())
    assert machine.runs == list(CUPY_CHECKS) and machine.diagnose()["cuML"]["status"] == "absent"


@pytest.mark.parametrize(
    "damage",
    [b"", b"\xff\x00", b'{"problem": nu', b"[]", b"null", b"{}", b'{"problem": 1, "cuml_problem": null}'],
)
def test_a_damaged_verdict_is_neither_trusted_nor_kept(machine, damage):
    machine.start()
    (path,) = machine.folder.iterdir()
    path.write_bytes(damage)
    assert machine.start().name == "gpu" and machine.runs
    assert machine.start().name == "gpu" and not machine.runs


def test_where_no_verdict_can_be_written_each_process_checks_once(machine):
    machine.folder.write_text("a file in the folder's place")
    for _ in range(2):
        assert machine.start() is choose_backend("gpu") and machine.runs == [*CUPY_CHECKS, *CUML_CHECKS]


def test_two_first_runs_at_once_both_get_the_gpu_and_leave_one_verdict(machine, monkeypatch):
    together = Barrier(2, timeout=60)

    def run_together(names, device):
        together.wait()
        return machine.run_until_failure(names, device)

    monkeypatch.setattr(check_process, "_run_until_failure", run_together)
    with ThreadPoolExecutor(2) as pool:
        assert [found.problem for found in pool.map(verdict.gpu_verdict, [False, False])] == [None, None]
    assert machine.start().name == "gpu" and not machine.runs and len(list(machine.folder.iterdir())) == 1


@pytest.mark.parametrize("lacking", ["CuPy", "driver", "device"])
def test_a_machine_with_no_gpu_runs_nothing_writes_nothing_and_says_nothing(machine, lacking):
    if lacking == "CuPy":
        machine.installed, machine.cupy.cuda = set(), None
    elif lacking == "driver":
        machine.cupy.cuda.runtime.driverGetVersion = lambda: 0
    else:
        machine.cupy.cuda.runtime.getDeviceCount = raising("cudaErrorNoDevice", status=100)
    backend = machine.start()
    assert (backend.name, backend.notes, machine.runs, machine.folder.exists()) == ("cpu", (), [], False)
    with pytest.raises(InputError, match=lacking):
        machine.start("gpu")


@pytest.mark.parametrize(("library", "call"), [("runtime", "getDeviceCount"), ("nvrtc", "getVersion")])
def test_a_broken_driver_or_compiler_is_a_reason_and_not_a_crash(machine, library, call):
    setattr(getattr(machine.cupy.cuda, library), call, raising("\n=====\nit is too old\nmore words", status=35))
    assert "since CuPy cannot use a GPU (it is too old);" in machine.start().notes[0]


def test_a_dask_worker_is_admitted_without_waiting_for_the_checks(machine):
    check_backend("gpu")
    assert not machine.runs
    machine.installed = set()
    with pytest.raises(InputError, match="CuPy"):
        check_backend("gpu")


def test_doctor_shows_every_check_and_renews_the_verdict(machine):
    assert machine.start().name == "gpu"
    machine.faults = {"cuBLAS": "a wrong product", "cuML's SVC": "a crash"}
    found = machine.diagnose()
    assert found["backend"] == machine.start().name == "cpu" and "a wrong product" in found["reason"]
    for name in CUPY_CHECKS | CUML_CHECKS:
        expected = ("problem", machine.faults[name]) if name in machine.faults else ("ok", "agrees with the CPU")
        assert (found[f"Check of {name}"]["status"], found[f"Check of {name}"]["detail"]) == expected

    del machine.faults["cuBLAS"]
    found = machine.diagnose()
    assert found["backend"] == machine.start().name == "gpu" and not machine.runs
    assert (found["GPU"]["status"], found["cuML"]["status"]) == ("ok", "problem")


def test_doctor_names_what_to_mend(machine, monkeypatch):
    machine.installed = set()
    monkeypatch.setattr(doctor, "choose_backend", lambda name: SimpleNamespace(solve_svms=raising("no compiler")))
    monkeypatch.setattr(doctor.shutil, "which", lambda name: name)
    monkeypatch.setattr(doctor, "_version", {}.get)
    found = machine.diagnose()
    assert "[cuda13]" in found["GPU"]["detail"] and "no compiler" in found["Batched solver"]["detail"]
    monkeypatch.setattr(doctor, "_version", {"cupy-cuda12x": "14.3.0", "cupy-cuda13x": "14.3.0"}.get)
    found = machine.diagnose()
    assert found["CuPy"]["status"] == found["GPU"]["status"] == "problem"
