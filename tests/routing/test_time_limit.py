"""No tuning goes on past the deadline, and very many classes do not carry a run far beyond it."""

import random
import time

import numpy as np
import pytest

from swarmtext import SwarmClassifier, Watch, load
from swarmtext.backends import memory_budget
from swarmtext.backends.cpu import linear as cpu_linear
from swarmtext.routing import training
from swarmtext.routing.fitters import LinearFitter

CLASSES = 12


def rows(seed):
    draw, own = random.Random(seed), [[f"{a}{b}{c}ex" for b, c in "la mo ru ti".split()] for a in "bcdfghjkpstv"]  # noqa: SIM905
    labels = [label for label in range(CLASSES) for _ in range(8)]
    return [
        " ".join([*draw.sample(own[label], 3), *draw.choice(own)[:1], f"n{draw.random()}"]) for label in labels
    ], labels


@pytest.fixture
def solved(monkeypatch):
    """A linear router, and the list of the problems that it has solved."""
    problems, descend = [], cpu_linear._descend
    monkeypatch.setattr(memory_budget, "MOST_KERNEL_ROWS", 50)
    monkeypatch.setattr(cpu_linear, "_descend", lambda *given: problems.append(1) or descend(*given))
    return problems


def fitted(watch):
    return SwarmClassifier(population=2, iterations=1, backend="cpu").fit(*rows(0), watch=watch)


def test_tuning_at_full_size_stops_in_the_middle_of_a_fit(solved, monkeypatch):
    stages, watch = [], Watch(deadline=np.inf)
    watch.progress = lambda stage, done, total: stages.append(stage)
    monkeypatch.setattr(Watch, "out_of_time", lambda self: len(solved) >= 2)
    monkeypatch.setattr(cpu_linear, "in_threads", lambda function, tasks: list(map(function, tasks)))
    summary = fitted(watch).summary_
    assert (summary["stopped"], summary["method"], summary["checking_trials"]) == ("time limit", "linear", 0)
    assert {stage for stage in stages if "full size" in stage} == {"Tuning at full size"}
    assert len(solved) == 2 + CLASSES * (4 + 1 + 4), "then only the audit, the model and its calibration"


@pytest.mark.parametrize(("seconds_a_fit", "method"), [(100, "profiles"), (1, "linear")])
def test_many_classes_do_without_an_svm_that_the_time_cannot_hold(solved, monkeypatch, tmp_path, seconds_a_fit, method):
    measure = LinearFitter.seconds_a_fit
    monkeypatch.setattr(training, "_MANY_CLASSES", CLASSES - 1)
    monkeypatch.setattr(LinearFitter, "seconds_a_fit", lambda *given: measure(*given) * 0 + seconds_a_fit)
    router = fitted(Watch(deadline=time.monotonic() + 400))
    assert router.summary_["method"] == method and router.summary_["scores"]["accuracy"] > 0.9
    assert any("class profiles alone" in note for note in router.summary_["notes"]) == (method == "profiles")
    router.save(tmp_path / "model.npz")
    texts, labels = rows(1)
    assert np.mean(load(tmp_path).route(texts, explain=True).predicted == np.array(labels)) > 0.9
