"""The batched solver against scikit-learn, and the ways in which a warm-started float32 solver can go wrong."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.preprocessing import normalize
from sklearn.svm import SVC

from swarmtext.backends import choose_backend
from swarmtext.engine.watch import Watch
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.settings import Tuning
from swarmtext.routing.solvers import TOLERANCE, BatchedSolver, LibrarySolver, Start
from swarmtext.routing.space import LEAST_PRODUCT, Space
from swarmtext.routing.tuning import cross_validation

# The tolerance bounds the gaps in the optimality conditions; decision values follow it to within a small factor.
AGREEMENT = 3 * TOLERANCE
CORNERS = [(2.0**c, 2.0**g) for c in (-2, 4, 10) for g in (-10, -4, 1) if c + g >= LEAST_PRODUCT] + [(32, 2.0**-10)]


def documents(backend, count=150, seed=0):
    """Sparse unit rows of three uneven classes, with duplicates, some of which disagree on their label."""
    rng = np.random.default_rng(seed)
    classes = rng.choice(3, count, p=[0.6, 0.3, 0.1]).astype(np.int32)
    counts = rng.poisson(0.1 + 0.3 * (np.arange(120) % 3 == classes[:, None]))
    counts[:12], classes[:8] = counts[12:24], classes[12:20]
    return TrainingSet.of_matrix(
        sparse.csr_matrix(normalize(counts), dtype=np.float32), classes, np.arange(count), backend
    )


def low_rank(backend, count=200):
    rng = np.random.default_rng(1)
    points = normalize(rng.normal(size=(count, 3))).astype(np.float32)
    return TrainingSet.of_matrix(
        points, (points + rng.normal(0, 0.4, points.shape)).argmax(axis=1).astype(np.int32), np.arange(count), backend
    )


def folds(rows, count=3):
    return np.arange(len(rows)) % count != np.arange(count)[:, None]


def reference(rows, trial, training):
    distances = [euclidean_distances(view.astype(np.float64), squared=True) for view in rows.views]
    kernel = np.expm1(-np.tensordot(trial.gammas, distances, 1))
    values = np.empty((rows.problem_count, *training.shape))
    pinned = np.empty((rows.problem_count, len(training), 1), bool)
    for problem, costs in enumerate(trial.costs(rows).tolist()):
        for fold, chosen in enumerate(training):
            model = SVC(kernel="precomputed", class_weight=dict(enumerate(costs)), tol=1e-7)
            model.fit(kernel[chosen][:, chosen], (rows.classes[chosen] == problem).astype(int))
            values[problem, fold] = model.decision_function(kernel[:, chosen])
            shares = model.dual_coef_ / np.where(model.dual_coef_ > 0, costs[1], -costs[0])
            pinned[problem, fold] = ((shares > 1e-3) & (shares < 1 - 1e-3)).any()
    return values, pinned


def error(rows, trial, training, solution):
    assert solution.converged
    expected, pinned = reference(rows, trial, training)
    gaps = rows.backend.to_host(solution.values) - expected
    # With every multiplier on a bound, as exactly balanced weights allow, a whole interval of biases is optimal.
    return abs(gaps - np.where(pinned, 0, gaps.mean(axis=2, keepdims=True))).max()


@pytest.mark.parametrize("exponent", [0, 1])
@pytest.mark.parametrize(("c", "gamma"), CORNERS)
def test_agrees_with_scikit_learn_cold_and_warm(backend, c, gamma, exponent):
    rows, trial, other = documents(backend), Parameters(c, gamma, (1.0,), exponent), Parameters(8, 0.25, (1.0,), 0.5)
    solver = BatchedSolver(rows, folds(rows))
    start = Start(other, solver.solve([other])[0].multipliers)
    for solution in solver.solve([trial, trial], [None, start]):
        assert error(rows, trial, folds(rows), solution) < AGREEMENT


@given(st.lists(st.floats(0, 1), min_size=10, max_size=10), st.integers(0, 99))
def test_agrees_after_any_jump_in_the_search_range(coordinates, seed):
    rows = documents(choose_backend("auto"), 80, seed)
    rows.classes[:9] = np.arange(9) // 3
    views = [rows.views[0], documents(rows.backend, 80, seed + 1).views[0]]
    rows = replace(rows, views=views, sizes=np.bincount(rows.classes))
    before, after = map(Space(2).parameters, np.reshape(coordinates, (2, 5)))
    solver = BatchedSolver(rows, folds(rows))
    (solution,) = solver.solve([after], [Start(before, solver.solve([before])[0].multipliers)])
    assert error(rows, after, folds(rows), solution) < AGREEMENT


def test_the_library_solver_gives_the_same_values(backend):
    rows, trial = documents(backend), Parameters(8, 0.25, (1.0,), 0.7)
    assert error(rows, trial, folds(rows), LibrarySolver(rows, folds(rows)).solve([trial])[0]) < AGREEMENT


@pytest.mark.parametrize("solver", [BatchedSolver, LibrarySolver])
def test_a_class_with_no_training_row_never_wins(backend, solver):
    rows = documents(backend)
    (solution,) = solver(rows, (rows.classes != 2)[None]).solve([Parameters(0.25, 0.125)])
    values = backend.to_host(solution.values)
    assert np.isneginf(values[2]).all()
    assert np.isfinite(values[:2]).all()


def test_a_warm_start_under_new_class_weights_keeps_its_zero_sum(backend):
    rows, heavy, plain = documents(backend), Parameters(1, 0.25, (1.0,), 1), Parameters(1, 0.25)
    solver = BatchedSolver(rows, folds(rows))
    start = Start(heavy, solver.solve([heavy])[0].multipliers)
    assert backend.to_host(start.multipliers).max() > plain.C
    adapted = backend.to_host(solver._adapt(start, plain))
    assert abs(adapted).max() <= plain.C
    assert abs(adapted.sum(axis=2)).max() < 1e-4
    assert error(rows, plain, folds(rows), solver.solve([plain], [start])[0]) < AGREEMENT


def test_a_warm_jump_to_a_much_larger_gamma_at_large_c(backend):
    rows, flat, sharp = documents(backend, 400), Parameters(1024, 2.0**-10), Parameters(1024, 2)
    solver = BatchedSolver(rows, folds(rows))
    unscaled = Start(sharp, solver.solve([flat])[0].multipliers)
    assert error(rows, sharp, folds(rows), solver.solve([sharp], [unscaled])[0]) < AGREEMENT


@pytest.mark.parametrize("solver", [BatchedSolver, LibrarySolver])
def test_reaching_the_step_cap_is_reported(backend, solver):
    rows = low_rank(backend)
    assert not solver(rows, folds(rows), steps_per_row=1).solve([Parameters(1024, 2)])[0].converged


@given(st.integers(0, 8), st.integers(-5, 1), st.floats(0, 1))
def test_dense_low_rank_rows_converge_within_the_usual_cap(log_c, log_gamma, exponent):
    rows, trial = low_rank(choose_backend("auto")), Parameters(2.0**log_c, 2.0**log_gamma, (1.0,), exponent)
    (solution,) = BatchedSolver(rows, folds(rows)).solve([trial])
    assert error(rows, trial, folds(rows), solution) < 0.03


@pytest.mark.parametrize(("c", "gamma"), CORNERS)
def test_smo_agrees_with_scikit_learn_when_it_takes_over_at_once(monkeypatch, c, gamma):
    monkeypatch.setattr("swarmtext.backends.cpu.svm._STEPS_A_ROW", 0)
    rows, trial = documents(choose_backend("cpu")), Parameters(c, gamma, (1.0,), 0.5)
    assert error(rows, trial, folds(rows), BatchedSolver(rows, folds(rows)).solve([trial])[0]) < AGREEMENT


def test_dense_low_rank_rows_at_large_c(backend):
    rows, trial = low_rank(backend, 120), Parameters(1024, 0.5)
    (solution,) = BatchedSolver(rows, folds(rows)).solve([trial])
    # A kernel this ill-conditioned magnifies float32's rounding, in LIBSVM too.
    assert error(rows, trial, folds(rows), solution) < 0.05


def test_a_trial_that_did_not_converge_is_recorded_and_cannot_win(backend):
    rows = low_rank(backend)
    objective = cross_validation(rows, np.arange(len(rows)), Tuning(Space(only_kernel=True)), Watch(), "Tuning")
    objective.solver.steps_per_row = 1
    assert objective(np.array([[1.0, 1.0]]))[0] == -np.inf
    assert [trial.converged for trial in objective.trials.values()] == [False]


def test_ties_go_to_the_largest_class(backend):
    classes = np.repeat([0, 1, 2], [10, 30, 20]).astype(np.int32)
    rows, trial = (
        TrainingSet.of_matrix(sparse.csr_matrix((60, 4), dtype=np.float32), classes, np.arange(60), backend),
        Parameters(8, 0.25),
    )
    (solution,) = BatchedSolver(rows, np.ones((1, 60), bool)).solve([trial])
    assert set((backend.to_host(solution.values)[:, 0].T + trial.offsets(rows)).argmax(axis=1)) == {1}


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6))
def test_the_search_range_avoids_ties_of_tiny_c_times_gamma(point):
    trial = Space(3).parameters(np.array(point))
    assert 2**-2 <= trial.C <= 2**10 and 2**-10 <= trial.gamma <= 2
    assert trial.C * trial.gamma >= 2**-5 * (1 - 1e-9)
    assert sum(trial.view_weights) == pytest.approx(1)


def test_the_number_of_threads_changes_no_bit(monkeypatch):
    rows, solutions = documents(choose_backend("cpu")), []
    for threads in (1, 4):
        monkeypatch.setattr("swarmtext.backends.cpu.trials.THREADS", threads)
        solutions += BatchedSolver(rows, folds(rows)).solve([Parameters(8, 0.25)])
    assert np.array_equal(solutions[0].values, solutions[1].values)


def test_sharing_out_many_classes_changes_no_bit(monkeypatch):
    rows, solutions = documents(choose_backend("cpu")), []
    for many in (3, 4):
        monkeypatch.setattr("swarmtext.backends.cpu.trials._MANY_CLASSES", many)
        solutions += BatchedSolver(rows, folds(rows, 7)).solve([Parameters(8, 0.25)])
    assert np.array_equal(solutions[0].values, solutions[1].values)
    assert np.array_equal(solutions[0].multipliers, solutions[1].multipliers)
