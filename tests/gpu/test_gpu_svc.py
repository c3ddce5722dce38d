"""cuML's `SVC` counts as converged only if it has solved the problem."""

import cupy_stand_in
import numpy as np
import pytest
from svm_cases import Case, trial

CASE = Case(rows=60)
OWN = CASE.classes == 0


def fitted(gpu, gamma=0.5, c=4.0, most_steps=100_000):
    kernel = gpu.to_library((CASE.kernel(trial([gamma], [])) - 1).astype(np.float32))
    return gpu.fit_svc(kernel, c * np.where(OWN, 1.7, -1), most_steps, 1e-3)


def values(fit):
    return fit.multipliers @ CASE.kernel(trial([0.5], []))[fit.support] + fit.bias


def stall(monkeypatch, gpu, precisions, error=None):
    """Makes the stand-in stop early in these precisions, as cuML does, or raise. Returns those that are tried."""
    gpu._cuml, tried, fit = cupy_stand_in.cuml, [], cupy_stand_in._SVC.fit

    def stalling(model, kernel, classes, sample_weight):
        tried.append(kernel.dtype.name)
        if kernel.dtype.name in precisions:
            if error:
                raise RuntimeError(error)
            model.tol = 0.5
        return fit(model, kernel, classes, sample_weight)

    monkeypatch.setattr(cupy_stand_in._SVC, "fit", stalling)
    return tried


def test_a_constant_kernel_puts_the_smaller_side_on_its_bound(gpu_with_cuml):
    fit = fitted(gpu_with_cuml, gamma=0)
    assert fit.converged
    assert fit.multipliers[~OWN[fit.support]].tolist() == pytest.approx([-4] * 30)
    assert fit.multipliers.sum() == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("gamma", [2**-10, 0.5, 8])
@pytest.mark.parametrize("c", [0.03, 4.0, 2.0**15])
def test_a_solved_problem_is_converged(gpu_with_cuml, gamma, c):
    assert fitted(gpu_with_cuml, gamma, c).converged is True


def test_running_out_of_steps_is_not_converged(gpu_with_cuml):
    assert fitted(gpu_with_cuml, most_steps=2).converged is False


@pytest.mark.parametrize("error", [None, "exception occurred!\nSMO error: solver made no progress"])
def test_a_stall_is_solved_again_in_float64_and_reported_if_that_stalls_too(emulated_gpu, monkeypatch, error):
    with monkeypatch.context() as patch:
        tried = stall(patch, emulated_gpu, [])
        expected = fitted(emulated_gpu)
        assert tried == ["float32"]
    with monkeypatch.context() as patch:
        stall(patch, emulated_gpu, ["float32"], error)
        again = fitted(emulated_gpu)
        assert again.converged
        np.testing.assert_allclose(values(again), values(expected), atol=1e-3)
    stall(monkeypatch, emulated_gpu, ["float32", "float64"], error)
    assert fitted(emulated_gpu).converged is False


def test_another_fault_is_not_taken_for_a_stall(emulated_gpu, monkeypatch):
    stall(monkeypatch, emulated_gpu, ["float32"], "CUDA error: an illegal memory access")
    with pytest.raises(RuntimeError, match="illegal"):
        fitted(emulated_gpu)
