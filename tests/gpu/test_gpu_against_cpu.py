"""Whole jobs on the GPU backend, against the CPU's results.

Without a GPU they run on the stand-in for CuPy, which finds host and device arrays mixed up anywhere in the engine.
Each runs with CuPy alone, and with cuML too.
"""

import csv
from collections import defaultdict
from dataclasses import replace
from threading import current_thread, main_thread

import cupy_stand_in
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score
from svm_cases import Case, trial

import swarmtext
from swarmtext import backends
from swarmtext.backends import choose_backend
from swarmtext.backends.base import KmeansProblem, SvmSolution
from swarmtext.backends.cpu.kmeans import sampled_kmeans
from swarmtext.jobs.models import load_model
from swarmtext.routing.suggesting import Advisor
from swarmtext.sample import SAMPLE
from swarmtext.text.documents import Texts
from swarmtext.text.settings import TextSettings
from swarmtext.topics import consensus, fitness

with SAMPLE.open(encoding="utf-8", newline="") as file:
    TEXTS, LABELS = map(list, zip(*list(csv.reader(file))[1:], strict=True))
QUICK = {"population": 4, "iterations": 2}


def borrow_cpu_kernels(gpu, monkeypatch):
    """Emulating the kernels on this many rows would take hours."""
    cpu = choose_backend("cpu")

    def solve_svms(distances, classes, training, trials, *limits):
        trials = [replace(each, start=gpu.to_host(each.start), kernel=gpu.to_host(each.kernel)) for each in trials]
        solutions = cpu.solve_svms(gpu.to_host(distances), classes.get(), training.get(), trials, *limits)
        return [SvmSolution(*map(gpu.to_device, (s.multipliers, s.bias, s.values)), s.converged) for s in solutions]

    monkeypatch.setattr(gpu, "solve_svms", solve_svms)
    monkeypatch.setattr(gpu, "products", lambda left, right: gpu.to_device(cpu.products(left, right)))
    for name in ("masked_ratios", "masked_deviations"):
        scores = getattr(cpu, name)
        monkeypatch.setattr(gpu, name, lambda *given, scores=scores: gpu.to_device(scores(*map(gpu.to_host, given))))


@pytest.fixture(params=["stand-in", "stand-in with cuML", "real", "real with cuML"])
def machine(request, monkeypatch):
    """The backend that jobs get when they ask for a GPU."""
    real, with_cuml = request.param.startswith("real"), request.param.endswith("cuML")
    gpu, cpu = request.getfixturevalue("real_gpu" if real else "emulated_gpu"), choose_backend("cpu")
    if with_cuml:
        gpu._cuml = request.getfixturevalue("cuml") if real else cupy_stand_in.cuml
    if not real:
        borrow_cpu_kernels(gpu, monkeypatch)
    monkeypatch.setattr(backends, "_open", lambda name: cpu if name == "cpu" else gpu)
    return gpu


@pytest.mark.parametrize(("solver", "preset"), [("batched", "default"), ("library", "default"), ("auto", "paper")])
def test_a_router_matches_the_cpu_and_predicts_the_same_without_a_gpu(machine, solver, preset, tmp_path):
    on_gpu, on_cpu = (
        swarmtext.SwarmClassifier(solver=solver, preset=preset, backend=name, **QUICK).fit(TEXTS[:150], LABELS[:150])
        for name in ("gpu", "cpu")
    )
    assert on_gpu.summary_["backend"] == "gpu"
    by_library = solver == "library" or (solver == "auto" and machine.library == "cuML")
    assert on_gpu.summary_["ran_on"]["final fit"] == (
        machine.library if by_library else "the batched solver on the GPU"
    )
    assert on_gpu.summary_["scores"]["accuracy"] == pytest.approx(on_cpu.summary_["scores"]["accuracy"], abs=0.05)
    assert np.mean(on_gpu.predict(TEXTS) == on_cpu.predict(TEXTS)) >= 0.9

    on_gpu.save(tmp_path / "model.npz")
    router = load_model(tmp_path / "model.npz")
    expected, routed = (router.route(Texts(TEXTS), choose_backend(name), explain=True) for name in ("cpu", "gpu"))
    assert routed.predicted == expected.predicted
    np.testing.assert_allclose(routed.confidence, expected.confidence, atol=1e-3)


def test_rows_are_suggested_and_the_rest_learnt_from_as_on_the_cpu(machine):
    advisor, known = Advisor(Texts(TEXTS), np.empty(0, int), np.arange(len(TEXTS)), TextSettings(), machine), {}
    for count in (50, 30):
        known |= {text: LABELS[text] for text in advisor.choose(count, known, advisor.opinion(known))}
    labels = [known.get(row) for row in range(len(TEXTS))]
    routers = [swarmtext.SwarmClassifier(backend=name, **QUICK).fit(TEXTS, labels) for name in ("gpu", "cpu")]
    assert routers[0].summary_["documents"] == 80 and routers[0].summary_["unlabelled"] == len(TEXTS) - 80
    assert routers[0].score(TEXTS, LABELS) == pytest.approx(routers[1].score(TEXTS, LABELS), abs=0.1)


@pytest.mark.parametrize(("k", "preset"), [(6, "default"), (None, "default"), (6, "paper")])
def test_topics_are_assigned_the_same_without_a_gpu(machine, k, preset, tmp_path):
    clusterer = swarmtext.SwarmClusterer(k, preset=preset, backend="gpu", **QUICK).fit(TEXTS)
    assert clusterer.summary_["backend"] == "gpu"
    clusterer.save(tmp_path / "model.npz")
    topics = load_model(tmp_path / "model.npz")
    for name in ("cpu", "gpu"):
        np.testing.assert_array_equal(topics.assign(Texts(TEXTS), choose_backend(name)).cluster, clusterer.labels_)


def test_clear_topics_are_found_on_both_backends(machine):
    rng = np.random.default_rng(0)
    words = np.array([f"{a}{b}{c}x" for a in "bdgk" for b in "aeiou" for c in "lmnprt"]).reshape(4, -1)
    truth = np.arange(120) % 4
    texts = [" ".join(rng.choice(words[topic], 25)) for topic in truth]
    for name in ("gpu", "cpu"):
        labels = swarmtext.SwarmClusterer(4, backend=name, **QUICK).fit(texts).labels_
        assert normalized_mutual_info_score(truth, labels) > 0.9


@pytest.mark.parametrize("machine", ["stand-in", "real"], indirect=True)
def test_without_cuml_topics_come_from_the_cpus_quick_kmeans(machine, monkeypatch):
    monkeypatch.delattr("sklearn.cluster.KMeans")
    summary = swarmtext.SwarmClusterer(backend="gpu", **QUICK).fit(TEXTS).summary_
    assert summary["ran_on"]["K-means++"] == "NumPy"

    points = np.random.default_rng(0).random((200, 5), np.float32)
    (labels,) = machine.quick_kmeans([KmeansProblem(machine.to_device(points), 7, 3, 1)])
    np.testing.assert_array_equal(labels, sampled_kmeans(points, 7, 3, 1))


@pytest.mark.parametrize("machine", ["stand-in", "real"], indirect=True)
def test_work_on_the_host_is_shared_among_the_cores(machine, monkeypatch):
    in_pool = defaultdict(list)

    def watch(module, name):
        function = getattr(module, name)

        def watched(*arguments):
            in_pool[name].append(current_thread() is not main_thread())
            return function(*arguments)

        monkeypatch.setattr(module, name, watched)

    monkeypatch.setattr(fitness, "BLOCK_ROWS", 16)
    for place in [
        (fitness, "column_sums"),
        (backends.cpu.backend, "sampled_kmeans"),
        (consensus, "unit_length"),
    ]:
        watch(*place)
    swarmtext.SwarmClusterer(backend="gpu", **QUICK).fit(TEXTS)
    # The rest are single tasks, which need no pool.
    assert len(in_pool) == 3 and all(np.mean(calls) > 0.5 for calls in in_pool.values())


@pytest.mark.parametrize("optimizer", ["mayfly", "genetic", "pso", "random"])
def test_every_term_selector_runs_on_the_device(machine, optimizer):
    counts = sparse.csr_matrix(np.random.default_rng(0).poisson(0.3, (40, 60)).astype(float))
    selector = swarmtext.MayflySelector(optimizer=optimizer, backend="gpu", **QUICK).fit(counts)
    assert 0 < selector.transform(counts).shape[1] < 60


@pytest.mark.parametrize("rows", [700, 3000, 9500])
def test_the_batched_solver_matches_the_cpu_at_full_size(real_gpu, rows):
    case, cpu = Case(rows, classes=3, folds=5, views=2, dimensions=40), choose_backend("cpu")
    trials = [trial([gamma, gamma / 2], [[c, 2 * c]] * 3) for c, gamma in [(0.25, 0.125), (8, 0.25), (1024, 2)]]
    expected, cold = case.solve(cpu, trials), case.solve(real_gpu, trials)
    warm = case.solve(real_gpu, [replace(setting, start=cold[0].multipliers) for setting in trials])
    for solutions in (cold, warm):
        for solution, reference in zip(solutions, expected, strict=True):
            assert solution.converged
            np.testing.assert_allclose(solution.values.get(), reference.values, atol=2e-2)
    for first, second in zip(cold, case.solve(real_gpu, trials), strict=True):
        np.testing.assert_array_equal(first.values.get(), second.values.get())
