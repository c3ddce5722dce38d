"""Earlier results are safe, and an interrupted run carries on."""

import json
import os
import shutil
import signal

import numpy as np
import pytest

from swarmtext import Watch
from swarmtext.backends import choose_backend
from swarmtext.engine.optimizers.ifoa import ImprovedFruitFly
from swarmtext.engine.settings import Swarm
from swarmtext.files.checkpoints import FolderCheckpoints
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.settings import Tuning
from swarmtext.routing.space import Space
from swarmtext.routing.tuning import tune

JOBS = {"train": ("--text", "Body", "--label", "Team"), "cluster": ("--text", "Body", "-k", 3)}


@pytest.mark.parametrize("job", JOBS)
def test_earlier_results_stop_a_run_before_it_reads_anything(desk, router, job):
    before = (router / "model.npz").read_bytes()
    for options in ((), ("--resume",)):
        assert "--force" in desk.fit(job, "no-such-file.csv", "--out", router, *options).refusal()
    assert "is a file" in desk.fit(job, "no-such-file.csv", "--out", router / "model.npz" / "run").refusal()
    assert (router / "model.npz").read_bytes() == before


def test_resume_does_not_take_any_checkpoints_folder_for_an_unfinished_run(desk, router, tickets, tmp_path):
    folder = shutil.copytree(router, tmp_path / "run")
    (folder / "checkpoints").mkdir()
    assert "--force" in desk.fit("train", tickets, *JOBS["train"], "--out", folder, "--resume").refusal()


def test_force_removes_stale_results_but_not_the_input(desk, topics, tmp_path):
    folder = shutil.copytree(topics, tmp_path / "run")
    assert desk.fit("train", folder / "clusters.csv", *JOBS["train"], "--out", folder, "--force").status == 0
    assert json.loads((folder / "summary.json").read_text(encoding="utf-8"))["job"] == "train"
    assert (folder / "clusters.csv").exists() and (folder / "printed.txt").exists()
    assert not (folder / "names.csv").exists()


@pytest.mark.parametrize(("job", "stop"), [("train", signal.SIGINT), ("cluster", signal.SIGTERM)])
def test_an_interrupted_run_resumes_to_the_same_result(desk, tickets, tmp_path, monkeypatch, job, stop):
    stored, store, interrupt_at = [], FolderCheckpoints.__setitem__, []

    def counting_store(self, key, arrays):
        store(self, key, arrays)
        stored.append(key)
        if len(stored) in interrupt_at:
            os.kill(os.getpid(), stop)

    def run(name, *options):
        return desk.fit(job, tickets, *JOBS[job], "--out", tmp_path / name, "--json", *options)

    monkeypatch.setattr(FolderCheckpoints, "__setitem__", counting_store)
    monkeypatch.setattr("swarmtext.engine.resuming.SECONDS_BETWEEN_CHECKPOINTS", 0)  # or the clock cuts the pieces
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
    unbroken = run("unbroken").summary
    all_keys = stored.copy()
    stored.clear()
    interrupt_at.append((len(all_keys) + 1) // 2)
    interrupted = run("broken")
    assert (interrupted.status, interrupted.out) == (1, "") and "--resume" in interrupted.err
    assert [path.name for path in (tmp_path / "broken").iterdir()] == ["checkpoints"]
    assert "changed" in run("broken", "--resume", "--seed", 1).refusal()

    resumed = run("broken", "--resume").summary
    assert stored == all_keys, "no finished piece is computed again"
    assert resumed | {"seconds": 0, "out": ""} == unbroken | {"seconds": 0, "out": ""}
    assert (
        desk.run("predict", tmp_path / "broken", tickets).out == desk.run("predict", tmp_path / "unbroken", tickets).out
    )
    assert not (tmp_path / "broken/checkpoints").exists()


@pytest.mark.parametrize("job", JOBS)
def test_a_time_limit_still_gives_a_model(desk, tickets, tmp_path, job):
    options = ("--iterations", 500, "--time-limit", 1e-6, "--out", tmp_path, "--json")
    assert desk.fit(job, tickets, *JOBS[job], *options).summary["stopped"] == "time limit"
    assert len(desk.run("predict", tmp_path, tickets).rows) == 92


def test_a_search_resumed_on_fewer_rows_takes_none_of_the_old_trials():
    points = np.random.default_rng(0).normal(size=(60, 3)).astype(np.float32)
    rows, stored = (
        TrainingSet.of_matrix(points, (points[:, 0] > 0).astype(np.int32), np.arange(60), choose_backend("cpu")),
        {},
    )

    def trials(count, checkpoints):
        tuning = Tuning(Space(typical_distance=rows.typical_distance), Swarm(ImprovedFruitFly, 3, 2))
        watch = Watch(checkpoints=checkpoints)
        return [trial.score for trial in tune(rows, np.arange(count), tuning, watch).trials]

    assert trials(60, stored) != trials(40, stored) == trials(40, {})
