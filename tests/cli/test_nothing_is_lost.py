"""No command replaces an input or an edited file, shares a folder, or leaves half a run."""

import errno
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from swarmtext import MayflySelector, SwarmClassifier, SwarmClusterer, SwarmSVC, Watch
from swarmtext.files.guard import RECORD_NAME
from swarmtext.files.writers import tables as output
from swarmtext.jobs.run_folder import RunFolder

JOBS = {"train": ("--text", "Body", "--label", "Team"), "cluster": ("--text", "Body", "-k", 3)}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture
def run_of(router, topics, tmp_path):
    return lambda job: shutil.copytree(router if job == "train" else topics, tmp_path / "run")


@pytest.mark.parametrize("job", JOBS)
def test_an_input_with_a_results_name_survives_force(desk, tickets, tmp_path, monkeypatch, job):
    monkeypatch.chdir(tmp_path)
    shutil.copy(tickets, "history.csv")
    assert "replace the input" in desk.fit(job, "history.csv", *JOBS[job], "--out", ".", "--force").refusal()
    assert "not written by a run" in desk.fit(job, tickets, *JOBS[job], "--out", ".", "--force").refusal()
    assert contents(tmp_path) == {"history.csv": tickets.read_bytes()}


@pytest.mark.parametrize("option", ["--stop-words", "--dictionary", "--label-map"])
def test_a_list_in_the_folder_is_an_input_too(desk, tickets, run_of, option):
    folder = run_of("train")
    arguments = "train", tickets, *JOBS["train"], option, folder / "conflicts.csv", "--out", folder, "--force"
    assert "replace the input" in desk.fit(*arguments).refusal()


def test_a_run_does_not_land_inside_its_input(desk, tmp_path):
    assert "become part of" in desk.fit("cluster", tmp_path, "--out", tmp_path / "runs/topics").refusal()
    assert not list(tmp_path.iterdir())


def test_predict_never_replaces_its_input_under_any_name(desk, router, tickets, tmp_path, monkeypatch):
    book = shutil.copy(tickets, tmp_path / "book.csv")
    (tmp_path / "soft.csv").symlink_to(book)
    os.link(book, tmp_path / "hard.csv")
    for name in ("book.csv", "soft.csv", "hard.csv"):
        assert "replace the input" in desk.run("predict", router, book, "--out", tmp_path / name, "--force").refusal()
    with book.open() as file:
        monkeypatch.setattr(sys, "stdin", file)
        assert "replace the input" in desk.run("predict", router, "-", "--out", book, "--force").refusal()
    assert book.read_bytes() == tickets.read_bytes()


@pytest.mark.parametrize("recorded", [True, False], ids=["recorded", "from 0.2.0"])
@pytest.mark.parametrize(("job", "name"), [("cluster", "names.csv"), ("train", "suspects.csv")])
def test_force_replaces_a_run_until_one_of_its_files_is_edited(desk, tickets, run_of, job, name, recorded):
    folder = run_of(job)
    again = job, tickets, *JOBS[job], "--out", folder, "--force"
    if not recorded:
        (folder / RECORD_NAME).unlink()
    assert desk.fit(*again).status == 0
    if not recorded:
        (folder / RECORD_NAME).unlink()
    (folder / name).write_text("mine")
    later = (folder / "summary.json").stat().st_mtime + 1
    os.utime(folder / name, (later, later))
    before = contents(folder)
    assert f"{name} has been edited" in desk.fit(*again).refusal()
    assert "edited" in desk.run("predict", folder, tickets, "--out", folder / name, "--force").refusal()
    assert contents(folder) == before


def test_the_other_job_and_predict_leave_an_edited_file_alone(desk, router, tickets, run_of):
    folder = run_of("cluster")
    (folder / "names.csv").write_text("mine")
    assert "edited" in desk.run("predict", router, tickets, "--out", folder / "names.csv", "--force").refusal()
    assert desk.fit("train", tickets, *JOBS["train"], "--out", folder, "--force").status == 0
    assert (folder / "names.csv").read_text() == "mine" and not (folder / "clusters.csv").exists()
    assert "edited" in desk.fit("cluster", tickets, *JOBS["cluster"], "--out", folder, "--force").refusal()


def during_the_run(monkeypatch, action):
    finish = RunFolder.finish
    monkeypatch.setattr(RunFolder, "finish", lambda self, summary: action() or finish(self, summary))


def test_a_file_that_is_edited_during_the_run_is_kept(desk, tickets, run_of, monkeypatch):
    folder = run_of("cluster")
    before = contents(folder) | {"names.csv": b"mine"}
    during_the_run(monkeypatch, lambda: (folder / "names.csv").write_text("mine") and None)
    assert "edited" in desk.fit("cluster", tickets, *JOBS["cluster"], "--out", folder, "--force").refusal()
    assert contents(folder) == before


def test_a_second_run_into_one_folder_is_refused(desk, tickets, tmp_path, monkeypatch):
    arguments, seconds = ["train", tickets, *JOBS["train"], "--out", tmp_path / "run"], []
    command = [sys.executable, "-m", "swarmtext", *arguments, "--force", "--resume"]
    during_the_run(monkeypatch, lambda: seconds.append(subprocess.run(command, capture_output=True, text=True)))
    assert desk.fit(*arguments).status == 0
    assert seconds[0].returncode == 2 and "Another run is using" in seconds[0].stderr
    assert len(desk.run("predict", tmp_path / "run", tickets).rows) == 92


def test_a_killed_run_does_not_keep_its_folder(desk, tickets, tmp_path):
    script = "import os, pathlib, sys; from swarmtext.files.result_folder import locked\n"
    subprocess.run([sys.executable, "-c", script + "with locked(pathlib.Path(sys.argv[1])): os._exit(0)", tmp_path])
    assert list(tmp_path.iterdir())
    assert desk.fit("cluster", tickets, *JOBS["cluster"], "--out", tmp_path).status == 0


def test_a_full_disk_leaves_the_earlier_run_whole(desk, tickets, run_of, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "full")

    folder = run_of("train")
    before = contents(folder)
    monkeypatch.setitem(output.WRITERS, ".csv", full)
    result = desk.fit("train", tickets, *JOBS["train"], "--out", folder, "--force", "--seed", 1)
    assert result.status == 1 and "No space left on device" in result.err and ".partial" not in result.err
    assert contents(folder) == before


@pytest.mark.parametrize("kind", [SwarmClassifier, SwarmClusterer, SwarmSVC, MayflySelector])
def test_a_fit_takes_no_checkpoint_of_other_data(desk, kind):
    def history(seed, checkpoints):
        texts, labels = zip(*desk.complaints(60, seed), strict=True)
        data = np.random.default_rng(seed).random((60, 40)) if kind in (SwarmSVC, MayflySelector) else texts
        estimator = kind(population=4, iterations=2, backend="cpu")
        return [row.mean for row in estimator.fit(data, labels, watch=Watch(checkpoints=checkpoints)).history_]

    stored = {}
    assert history(0, stored) != history(1, stored) == history(1, {})
