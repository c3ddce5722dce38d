import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from swarmtext import SwarmSVC
from swarmtext.backends.cpu.linear import solve_linear
from swarmtext.routing.fitters import LinearFitter
from swarmtext.routing.problem import Parameters, TrainingSet


def members(classes):
    return sparse.csr_matrix(classes == np.arange(3)[:, None])


def noisy_counts(seed, rows=120):
    rng, classes = np.random.default_rng(seed), np.arange(rows) % 3
    counts = rng.poisson(0.05 + 0.1 * (np.arange(60) % 3 == classes[:, None]))  # some rows are empty
    return sparse.csr_matrix(normalize(counts), dtype=np.float32), classes


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.floats(0.05, 20), st.floats(0.05, 20))
def test_the_solver_agrees_with_liblinear(seed, rest, own):
    rows, classes = noisy_counts(seed)
    training = np.arange(len(classes)) % 5 > 0
    weights, bias, converged = solve_linear(
        rows, members(classes), training, np.tile([rest, own], (3, 1)), tolerance=1e-4
    )
    assert converged
    for problem in range(3):
        peer = LinearSVC(class_weight={0: rest, 1: own}, tol=1e-8, max_iter=100_000, dual=True, random_state=0)
        peer.fit(rows[training], (classes[training] == problem).astype(int))
        assert np.allclose(rows @ weights[:, problem] + bias[problem], peer.decision_function(rows), atol=2e-3)


def test_the_solver_says_when_it_has_not_converged():
    rows, classes = noisy_counts(0)
    assert not solve_linear(rows, members(classes), classes >= 0, np.ones((3, 2)), tolerance=-1).converged


def test_a_class_that_a_fold_never_saw_cannot_win(backend):
    rows, classes = noisy_counts(0)
    fold = np.where(classes == 2, 0, 1)
    values = LinearFitter(TrainingSet.of_matrix(rows, classes, np.arange(120), backend)).held_out(
        Parameters(32, 2**-5), fold, np.array([0])
    )
    assert (values[:, 2] == -np.inf).all()
    assert np.isfinite(values[:, :2]).all()


@pytest.mark.parametrize("scale", [1e-3, 1e3])
def test_dense_rows_of_any_scale_are_learnt_as_well_as_liblinear_learns_them(monkeypatch, scale):
    monkeypatch.setattr("swarmtext.backends.memory_budget.MOST_KERNEL_ROWS", 200)
    points, classes = make_classification(1500, n_informative=6, n_classes=3, n_clusters_per_class=1, random_state=0)
    model = SwarmSVC(population=4, iterations=2).fit(points[:1000] * scale, classes[:1000])
    peer = LinearSVC().fit(points[:1000], classes[:1000]).score(points[1000:], classes[1000:])
    assert model.method_ == "linear"
    assert model.score(points[1000:] * scale, classes[1000:]) > peer - 0.02


def test_the_search_for_a_linear_model_converges_on_dense_rows(monkeypatch):
    monkeypatch.setattr("swarmtext.backends.memory_budget.MOST_KERNEL_ROWS", 200)
    model = SwarmSVC(population=4, iterations=2).fit(*make_classification(600, n_informative=8, random_state=0))
    assert all(trial.converged for trial in model.trials_)
