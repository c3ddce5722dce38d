import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics.pairwise import euclidean_distances
from test_estimators import QUICK, topical

from swarmtext import InputError, SwarmClassifier
from swarmtext.backends import choose_backend, memory_budget
from swarmtext.backends.cpu.memory import free_host_memory
from swarmtext.engine.watch import Watch
from swarmtext.routing import training
from swarmtext.routing.blending import HeldOutValues
from swarmtext.routing.fitness import Fitness
from swarmtext.routing.fitters import KernelFitter, LinearFitter
from swarmtext.routing.preparation import document_labels, group_pairs, prepare
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.settings import RouterOptions, Tuning, router_settings
from swarmtext.text.documents import Texts

MIB = 2**20


def write(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name).write_text(content)


@pytest.mark.parametrize("limited", ["", "jobs", "jobs/ours"])
def test_the_limit_of_our_control_group_or_one_above_it_bounds_the_free_memory(tmp_path, limited):
    write(tmp_path / "proc/self", {"cgroup": "0::/jobs/ours\n"})
    group = tmp_path / "sys/fs/cgroup" / limited
    write(
        group,
        {"memory.max": "1000", "memory.current": "700", "memory.stat": "anon 500\nactive_file 150\ninactive_file 50\n"},
    )
    assert free_host_memory(tmp_path) == 500
    write(group, {"memory.max": "max"})
    assert free_host_memory(tmp_path) > 1000


def test_a_container_under_version_1_sees_its_group_at_the_top(tmp_path):
    write(tmp_path / "proc/self", {"cgroup": "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n"})
    files = {"limit_in_bytes": "1000", "usage_in_bytes": "700", "stat": "total_inactive_file 100\n"}
    write(tmp_path / "sys/fs/cgroup/memory", {f"memory.{name}": content for name, content in files.items()})
    assert free_host_memory(tmp_path) == 400


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce this limit")
def test_a_limit_on_the_address_space_bounds_the_free_memory():
    program = (
        "import psutil; from swarmtext.backends.cpu.memory import _MAPPED_BYTES, free_host_memory;"
        "psutil.Process().rlimit(psutil.RLIMIT_AS, (_MAPPED_BYTES + 2**30,) * 2); print(free_host_memory())"
    )
    free = int(subprocess.run([sys.executable, "-c", program], capture_output=True, check=True).stdout)
    assert 2**29 < free < 2**30


def test_distances_that_do_not_fit_give_a_linear_model(monkeypatch):
    monkeypatch.setattr(choose_backend("cpu"), "free_memory", lambda: 3 * MIB)
    model = SwarmClassifier(backend="cpu", **QUICK).fit(*topical(400))
    assert model.summary_["method"] == "linear"
    assert "so the SVM is linear" in " ".join(model.summary_["notes"])
    assert "a sample of 2" in " ".join(model.summary_["notes"])
    assert model.score(*topical(300, seed=1)) > 0.9


def test_views_that_do_not_fit_are_left_out_and_named(monkeypatch):
    monkeypatch.setattr(memory_budget, "free_on_host", lambda: 201 * MIB + 400 * 644)
    model = SwarmClassifier(**QUICK).fit(*topical(400))
    assert list(model.summary_["parameters"]["view_weights"]) == ["words"]
    assert "left out, which costs accuracy: characters, phrases" in " ".join(model.summary_["notes"])
    assert model.score(*topical(300, seed=1)) > 0.8


def test_texts_that_cannot_fit_are_refused(monkeypatch):
    monkeypatch.setattr(memory_budget, "free_on_host", lambda: MIB)
    with pytest.raises(InputError, match="400 rows needs about .* MiB of memory, and 1 MiB is free"):
        SwarmClassifier(**QUICK).fit(*topical(400))


def test_a_linear_model_keeps_the_commonest_columns_that_fit(monkeypatch):
    staircase = sparse.csr_matrix(np.triu(np.ones((10, 10), np.float32)))  # column j is in j + 1 rows
    rows = TrainingSet.of_matrix(staircase, np.arange(10) % 2, np.arange(10), choose_backend("cpu"))
    assert LinearFitter(rows).columns[0].tolist() == list(range(1, 10))
    monkeypatch.setattr(memory_budget, "linear_columns", lambda classes: 3)
    assert LinearFitter(rows).columns[0].tolist() == [7, 8, 9]


def test_more_classes_or_flies_shrink_the_search(monkeypatch):
    backend = choose_backend("cpu")
    monkeypatch.setattr(backend, "free_memory", lambda: 2**31)
    assert memory_budget.search_rows(1, 10, 8, backend) > 3000
    assert memory_budget.search_rows(1, 10, 1000, backend) < 3000
    assert memory_budget.search_rows(1, 500, 8, backend) < 3000


@given(st.integers(1, 70), st.integers(0, 99), st.booleans())
def test_the_weighted_distances_of_dense_and_sparse_views_are_those_of_scikit_learn(count, seed, in_bands):
    rng, backend, weights = np.random.default_rng(seed), choose_backend("auto"), [0.5, 0.3, 0.2]
    terms = sparse.csr_matrix(rng.random((count, 40)) * (rng.random((count, 40)) < np.geomspace(0.01, 0.9, 40)))
    views = [terms.astype(np.float32), rng.normal(size=(count, 5)).astype(np.float32), sparse.csr_matrix((count, 3))]
    rows = TrainingSet(views, np.zeros(count, int), np.arange(count), [count], backend, unit_length=False)
    out = backend.xp.full((count, count), np.nan, np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("swarmtext.backends.cpu.distances._BAND", 7 if in_bands else 256)
        rows.fill_distances(views, weights, out)
    expected = np.tensordot(weights, [euclidean_distances(view.astype(float), squared=True) for view in views], 1)
    found = backend.to_host(out)
    assert found == pytest.approx(expected, abs=2e-5)
    assert np.array_equal(found, found.T) and not found.diagonal().any()


def test_a_kernel_made_from_the_rows_gives_the_values_of_one_made_from_their_distances():
    documents, settings = Texts(topical(200)[0]), router_settings(RouterOptions())
    labels = document_labels(documents, list(topical(200)[1]))
    rows = prepare(documents, labels, group_pairs(None, 0), settings.text, settings.backend).rows
    fold, trials = np.arange(200) % 3, [Parameters(8, 0.25, (0.5, 0.1, 0.4)), Parameters(8, 0.25, (0.1, 0.9, 0))]
    fitters = [KernelFitter(rows, Tuning(), has_distances) for has_distances in (True, False)]
    kept, made = (np.stack([each.held_out(trial, fold, np.arange(3)) for trial in trials]) for each in fitters)
    assert made == pytest.approx(kept, abs=3e-3) and abs(made[0] - made[1]).max() > 0.05


@pytest.mark.parametrize("count", [300, 500])
def test_no_row_is_scored_with_settings_that_were_tuned_on_it(monkeypatch, count):
    monkeypatch.setattr(memory_budget, "search_rows", lambda *sizes: 200)
    tuned_on, scored, tune, held_out = {}, [], training.tune, KernelFitter.held_out

    def marked_tune(rows, chosen, *others):
        found, mark = tune(rows, chosen, *others), 8.0 + len(tuned_on)
        tuned_on[mark] = chosen
        return found._replace(parameters=found.parameters._replace(C=mark))

    def noted_held_out(fitter, parameters, fold, folds, exact):
        scored.extend([] if exact else [(parameters.C, np.flatnonzero(np.isin(fold, folds)))])
        return held_out(fitter, parameters, fold, folds, exact)

    monkeypatch.setattr(training, "tune", marked_tune)
    monkeypatch.setattr(KernelFitter, "held_out", noted_held_out)
    SwarmClassifier(**QUICK).fit(*topical(count))
    assert len(tuned_on) == (2 if count > 400 else 3) and len(tuned_on[8.0]) == 200
    assert sorted(np.concatenate([rows for _, rows in scored])) == list(range(count))
    assert not any(np.isin(rows, tuned_on[mark]).any() for mark, rows in scored)


def test_one_large_group_does_not_take_the_place_of_the_sample(monkeypatch):
    monkeypatch.setattr(memory_budget, "search_rows", lambda *sizes: 200)
    model = SwarmClassifier(**QUICK).fit(*topical(300), groups=np.arange(300) < 240)
    assert model.summary_["trials"] > 1


def test_a_library_solver_leaves_room_for_its_copies(monkeypatch):
    backend = choose_backend("cpu")
    monkeypatch.setattr(backend, "free_memory", lambda: 2**30)
    assert 17 * memory_budget.kernel_rows(2, True, backend) ** 2 < 0.6 * 2**30


def test_the_lift_and_the_profile_weight_are_tuned_without_a_new_svm(backend):
    classes, rng = np.repeat([0, 1], [80, 20]), np.random.default_rng(0)
    rows = TrainingSet.of_matrix(np.eye(100, dtype=np.float32), classes, np.arange(100), backend)
    noise, truth = rng.normal(size=(100, 2)).astype(np.float32), np.eye(2, dtype=np.float32)[classes]
    start, fitness = Parameters(1, 1, profile_weight=0.5), Fitness("macro_f1", rows, slice(None), True)
    assert HeldOutValues(rows, start, noise, truth).best_blend(fitness, Watch()).profile_weight == 1.5
    assert HeldOutValues(rows, start, truth, noise).best_blend(fitness, Watch()).profile_weight == 0
    assert HeldOutValues(rows, start, noise, truth).best_blend(fitness, Watch(deadline=0)) == start


def test_a_search_on_many_texts_is_quick_unless_it_is_given_a_length():
    usual, given = (router_settings(RouterOptions(iterations=length)).tuning for length in (None, 7))
    assert usual.sized_for(1500) == usual and given.sized_for(9000) == given
    model = SwarmClassifier().fit(*topical(1600))
    assert len(model.history_) == 3 and model.score(*topical(300, seed=1)) > 0.9
