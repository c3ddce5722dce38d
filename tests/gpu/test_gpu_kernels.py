"""The kernels' own source, under emulation everywhere and on a GPU where there is one."""

import numpy as np
import pytest
from jit_emulation import Kernel
from scipy import sparse
from svm_cases import Case, trial

from swarmtext import backends
from swarmtext.backends import choose_backend
from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.settings import Swarm


def solver_launches():
    return sum(kernel.function.__name__ == "solve" for kernel, _ in Kernel.launches)


def assert_solved(backend, case, setting, solution, within=5e-3):
    assert solution.converged is True
    values, multipliers = backend.to_host(solution.values), backend.to_host(solution.multipliers)
    assert values.dtype == multipliers.dtype == np.float32
    np.testing.assert_allclose(values, case.reference(setting), atol=within)
    rebuilt = multipliers @ case.kernel(setting) + backend.to_host(solution.bias)[..., None]
    np.testing.assert_allclose(rebuilt, values, atol=1e-3)
    assert not multipliers[:, ~case.training].any()


def test_a_generation_agrees_with_scikit_learn(gpu):
    case = Case(rows=14, classes=3, folds=2, views=2)
    trials = [trial([0.5, 0.1], [[1, 4], [2, 0.5]]), trial([0, 0.03], [[8, 8], [3, 20]])]
    for setting, solution in zip(trials, case.solve(gpu, trials), strict=True):
        assert_solved(gpu, case, setting, solution)


def test_weighted_rows_agree_with_scikit_learn(gpu):
    case, setting = Case(rows=14), trial([0.5], [[1, 2]])
    case.weights[::2] = 0.25
    assert_solved(gpu, case, setting, *case.solve(gpu, [setting]))


def test_a_warm_start_reaches_the_same_answer_with_several_rows_a_thread(gpu):
    case = Case(rows=70)
    (first,) = case.solve(gpu, [trial([0.3], [[1, 1]])])
    before = gpu.to_host(first.multipliers)
    warm = trial([0.4], [[1, 2]], first.multipliers)
    assert_solved(gpu, case, warm, *case.solve(gpu, [warm]))
    np.testing.assert_array_equal(gpu.to_host(first.multipliers), before)


def test_a_solved_start_needs_no_step_and_a_cold_one_reports_the_cap(gpu):
    case = Case(rows=12)
    (solved,) = case.solve(gpu, [trial([1], [[4, 4]])], tolerance=1e-4)
    trials = [trial([1], [[4, 4]], solved.multipliers), trial([1], [[4, 4]])]
    assert [solution.converged for solution in case.solve(gpu, trials, steps_per_row=0)] == [True, False]


def test_a_far_warm_jump_with_huge_gradients_is_solved_exactly(gpu):
    case = Case(rows=16, dimensions=12)
    case.classes[:3] = 0
    signs = np.where(case.classes == 0, 1, -1) * case.training[0]
    start = 2**20 * signs / np.where(signs > 0, (signs > 0).sum(), (signs < 0).sum())
    jump = trial([2], [[2**20, 2**20]], gpu.to_device(start.astype(np.float32)[None, None]))
    start = gpu.to_host(jump.start)[0, 0].astype(float)
    assert (case.kernel(jump) @ start).max() > 10_000
    (solution,) = case.solve(gpu, [jump])
    assert solution.converged
    # Rounding the start to float32 leaves its sum a little off zero, and the solver keeps that sum.
    margins = (signs * gpu.to_host(solution.values)[0, 0])[signs != 0]
    exact = gpu.to_host(solution.multipliers)[0, 0] @ (case.kernel(jump) - 1) + gpu.to_host(solution.bias)[0, 0]
    np.testing.assert_allclose(gpu.to_host(solution.values)[0, 0], exact, atol=1e-4)
    assert margins.min() == pytest.approx(1, abs=1e-3)


def test_a_class_with_no_training_row_and_all_equal_rows_stay_finite(gpu):
    case = Case(rows=8)
    case.distances[:] = 0
    (solution,) = case.solve(gpu, [trial([1], [[1, 1]] * 3)])
    assert solution.converged
    assert np.isfinite(gpu.to_host(solution.values)).all()
    assert not gpu.to_host(solution.multipliers)[2].any()


def test_a_trial_that_brings_its_kernel_needs_no_distances(gpu):
    case, setting = Case(rows=12, views=2), trial([0.7, 0.2], [[2, 2]])
    expected, setting.kernel = case.reference(setting), gpu.xp.empty((12, 12), np.float32)
    gpu.fill_kernel(gpu.to_device(case.distances), setting.gammas, setting.kernel)
    own, training = map(gpu.to_device, (case.classes[None] == 0, case.training * case.weights))
    (solution,) = gpu.solve_svms(None, own, training, [setting], 1e-3, 100)
    np.testing.assert_allclose(gpu.to_host(solution.values), expected, atol=3e-3)


def test_rows_that_outgrow_shared_memory_and_batches_split_for_memory_change_nothing(gpu, monkeypatch):
    case, trials = Case(rows=12), [trial([1], [[2, 2]]), trial([0.2], [[1, 3]])]
    together = case.solve(gpu, trials)
    monkeypatch.setattr(gpu, "free_memory", lambda: 0)
    monkeypatch.setattr(backends.gpu.trials, "SHARED_ROWS", 0)
    for one, other in zip(together, case.solve(gpu, trials), strict=True):
        np.testing.assert_array_equal(gpu.to_host(one.values), gpu.to_host(other.values))


def test_the_gradient_of_a_warm_start_adds_up_over_blocks(gpu, monkeypatch):
    case = Case(rows=12)
    (first,) = case.solve(gpu, [trial([0.3], [[1, 1]])])
    monkeypatch.setattr(backends.gpu.trials, "_FLOAT64_ENTRIES", 5 * 12)
    warm = trial([0.6], [[2, 2]], first.multipliers)
    assert_solved(gpu, case, warm, *case.solve(gpu, [warm]))


def test_an_ordinary_generation_is_one_launch(emulated_gpu):
    Case(rows=8).solve(emulated_gpu, [trial([gamma], [[1, 1]]) for gamma in (0.1, 0.5, 1)])
    assert solver_launches() == 1


@pytest.mark.parametrize("layouts", [("csr", "csr"), ("csr", "csc"), ("dense", "dense")])
@pytest.mark.parametrize(("rows", "columns"), [(7, 150), (0, 3), (3, 0)])
def test_products_agree_with_scipy(gpu, monkeypatch, layouts, rows, columns):
    monkeypatch.setattr(backends.gpu.products, "_BLOCK_ROWS", 4)
    rng = np.random.default_rng(0)
    dense = [rng.random((count, 9)) * (rng.random((count, 9)) < 0.6) for count in (rows, columns)]
    dense[0][:1] = 0
    left, right = (
        matrix if layout == "dense" else sparse.csr_matrix(matrix).asformat(layout)
        for matrix, layout in zip(dense, layouts, strict=True)
    )
    products = gpu.to_host(gpu.products(left, right))
    assert products.dtype == np.float32
    np.testing.assert_allclose(products, dense[0] @ dense[1].T, rtol=1e-5)


def test_sparse_products_add_in_scipys_order_whichever_warp_runs_first(emulated_gpu):
    left, right = (sparse.random(rows, 20, 0.7, "csr", np.float32, random_state=rows) for rows in (2, 150))
    np.testing.assert_array_equal(emulated_gpu.products(left, right).get(), (left @ right.T).toarray())


@pytest.mark.parametrize("population", [1, 70])
def test_mask_scores_match_the_cpu(gpu, population):
    rng, cpu = np.random.default_rng(0), choose_backend("cpu")
    dense = (rng.random((6, 9)) * (rng.random((6, 9)) < 0.6)).astype(np.float32)
    dense[2] = 0
    rows, masks = sparse.csr_matrix(dense), rng.random((population, 9)) < 0.5
    on_device = gpu.to_device(rows), gpu.to_device(rows.power(2)), gpu.to_device(masks)
    ratios = gpu.masked_ratios(*on_device[:2], 0.1, on_device[2])
    np.testing.assert_allclose(ratios.get(), cpu.masked_ratios(rows, rows.power(2), 0.1, masks), atol=1e-6)
    deviations = gpu.masked_deviations(on_device[0], on_device[2])
    np.testing.assert_allclose(deviations.get(), cpu.masked_deviations(rows, masks), atol=1e-6)


def test_topics_are_scored_by_a_kernel(emulated_gpu):
    rows, weights = sparse.random(3, 5, 0.5, "csr", np.float32, random_state=0), np.eye(5, 2, dtype=np.float32) - 0.5
    np.testing.assert_allclose(emulated_gpu.linear_scores(rows, weights), rows @ weights, atol=1e-6)
    assert Kernel.launches


class HostDraws:
    """CuPy's generator gives other numbers than NumPy's from one seed."""

    def __init__(self, backend):
        self.backend, self.rng = backend, np.random.default_rng(0)

    def random(self, shape, dtype):
        return self.backend.to_device(self.rng.random(shape, np.float32))


@pytest.mark.parametrize("paper", [False, True])
def test_the_mayfly_takes_the_same_steps_as_on_the_cpu(gpu, paper):
    start, worth = np.random.default_rng(0).random((2, 10, 300))
    batches = []
    for backend in (gpu, choose_backend("cpu")):
        swarm = Swarm(Mayfly, 10, 5, paper=paper).launch(300, backend, backend.to_device(start < 0.3))
        swarm.rng = HostDraws(backend)
        for _ in range(5):
            masks = backend.to_host(swarm.ask())
            swarm.tell(backend.to_device(masks @ worth[0]))
        batches.append(masks)
    assert np.mean(batches[0] == batches[1]) > 0.99  # a speed within rounding of its bar may fall either way
