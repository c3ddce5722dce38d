"""A real scheduler and real worker processes, all on 127.0.0.1."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster, get_worker
from waiting import until

from swarmtext import InputError, SwarmClassifier, SwarmSVC, Watch, connect
from swarmtext.backends.gpu.probe import gpu_problem
from swarmtext.errors import WorkersLost
from swarmtext.files.readers import batches
from swarmtext.remote import connection, workers
from swarmtext.remote import pool as worker_pool

COLUMNS = ("--text", "Body", "--label", "Team")
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
NO_MEMORY, AMPLE_MEMORY = 1, 2**40


class Cluster:
    def __init__(self, local, observer, folder):
        self.local, self.client, self.folder = local, observer, folder
        self.address, self.processes = local.scheduler_address, {}

    def scale_to(self, count):
        """Workers have a working folder of their own, so a relative path of the client's means nothing to them."""
        self.processes = {pid: process for pid, process in self.processes.items() if process.poll() is None}
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address, *LOOPBACK, "--no-nanny"]
        while len(self.processes) < count:
            process = subprocess.Popen([*command, "--nthreads", "1"], cwd=self.folder, stderr=subprocess.DEVNULL)
            self.processes[process.pid] = process
        until(lambda: set(self.client.run(os.getpid, on_error="ignore").values()) == set(self.processes))

    def kill(self, pid):
        self.processes[pid].kill()
        self.processes.pop(pid).wait()

    def kill_during_its_next_task(self):
        """Only for an idle cluster: a frozen worker that holds a result gets no next task, and the run waits for it."""
        address, pid = min(self.client.run(os.getpid).items())
        self.processes[pid].send_signal(signal.SIGSTOP)

        def kill():
            try:
                until(lambda: self.client.processing([address])[address])
            finally:
                self.kill(pid)

        threading.Thread(target=kill).start()

    def statuses(self):
        return {address: worker["status"] for address, worker in self.client.scheduler_info(-1)["workers"].items()}

    def limit_memory(self, limit, addresses):
        """Dask's own monitor then pauses a worker that is over the limit, or resumes one that is under it."""
        self.client.run(
            lambda dask_worker: setattr(dask_worker.memory_manager, "memory_limit", limit), workers=addresses
        )
        status = "paused" if limit == NO_MEMORY else "running"
        until(lambda: all(self.statuses()[address] == status for address in addresses))

    def holds_nothing(self):
        return not any(self.client.run(lambda dask_worker: len(dask_worker.data)).values())


@contextmanager
def new_cluster(folder):
    settings = {"host": "127.0.0.1", "protocol": "tcp", "scheduler_port": 0, "dashboard_address": "127.0.0.1:0"}
    settings["scheduler_kwargs"] = {"dashboard": False}
    with LocalCluster(n_workers=0, **settings) as local, Client(local, set_as_default=False) as observer:
        cluster = Cluster(local, observer, folder)
        try:
            yield cluster
        finally:
            for pid in list(cluster.processes):
                cluster.kill(pid)


@pytest.fixture(scope="module")
def lasting_cluster(tmp_path_factory):
    with new_cluster(tmp_path_factory.mktemp("workers")) as cluster:
        yield cluster


@pytest.fixture
def cluster(lasting_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lasting_cluster.scale_to(2)
    return lasting_cluster


def assert_same_model(first, second):
    with np.load(Path(first, "model.npz")) as ours, np.load(Path(second, "model.npz")) as theirs:
        assert ours.files == theirs.files and all(np.array_equal(ours[name], theirs[name]) for name in ours.files)


def test_train_matches_a_single_process_and_sends_the_corpus_once(desk, cluster, tickets, router):
    summary = desk.fit("train", tickets, *COLUMNS, "--out", "out", "--scheduler", cluster.address, "--json").summary
    assert_same_model("out", router)
    alone = json.loads((router / "summary.json").read_text())
    assert all(summary[name] == alone[name] for name in ("scores", "parameters", "trials", "checking_trials"))
    assert [(worker["copies"], worker["backend"]) for worker in summary["workers"]] == [(1, "cpu")] * 2
    assert summary["ran_on"]["search"] == "the batched solver on the CPU, on 2 Dask workers"
    assert "Dask" not in summary["ran_on"]["final fit"]
    until(cluster.holds_nothing)


def test_the_library_solver_and_dense_rows_match_too(cluster):
    points = np.random.default_rng(0).normal(size=(60, 4))
    labels, svc = points[:, 0] * points[:, 1] > 0, SwarmSVC(solver="library", population=3, iterations=2, backend="cpu")
    alone = [trial.score for trial in svc.fit(points, labels).trials_]
    with connect(cluster.address, "cpu") as remote:
        assert [trial.score for trial in svc.fit(points, labels, watch=Watch(workers=remote)).trials_] == alone
        assert sum(worker["tasks"] for worker in remote.account()[0]) >= 4


def test_a_killed_worker_loses_no_trial_and_a_late_one_gets_the_corpus_once(desk, cluster):
    texts, labels = zip(*desk.complaints(60), strict=True)
    classifier = SwarmClassifier(population=4, iterations=5, backend="cpu")
    alone = [(trial.parameters, trial.score) for trial in classifier.fit(texts, labels).trials_]
    likelihoods = classifier.predict_proba(texts)

    def disturb(stage, done, total):
        if (stage, done) == ("Tuning", 1):
            cluster.kill_during_its_next_task()
        if (stage, done) == ("Tuning", 3):
            cluster.scale_to(2)

    with connect(cluster.address, "cpu") as remote:
        classifier.fit(texts, labels, watch=Watch(disturb, workers=remote))
        used, notes = remote.account()
    assert [(trial.parameters, trial.score) for trial in classifier.trials_] == alone
    assert np.array_equal(classifier.predict_proba(texts), likelihoods)
    assert [worker["copies"] for worker in used] == [1, 1, 1] and "run again" in notes[0]


def test_an_interrupted_run_resumes_on_workers_and_a_time_limit_ends_one(desk, cluster, tickets, router, monkeypatch):
    train, real_map, calls = ("train", tickets, *COLUMNS, "--scheduler", cluster.address), workers.DaskWorkers.map, []

    def interrupt_the_third(*arguments):
        calls.append(None)
        for finished in real_map(*arguments):
            if len(calls) == 3:
                raise KeyboardInterrupt
            yield finished

    monkeypatch.setattr(workers.DaskWorkers, "map", interrupt_the_third)
    result = desk.fit(*train, "--out", "out")
    assert result.status == 1 and "--resume" in result.err
    until(cluster.holds_nothing)
    assert desk.fit(*train, "--out", "out", "--resume").status == 0
    assert_same_model("out", router)
    assert desk.fit(*train, "--out", "short", "--time-limit", 0.001, "--json").summary["stopped"] == "time limit"


@pytest.mark.parametrize(("job", "optimizer"), [("cluster", "mayfly"), ("train", "ifoa")])
def test_compare_matches_a_single_process(desk, cluster, tickets, job, optimizer):
    Path("own.py").write_text("def fitness(masks, weights): return masks.mean(axis=1)")
    own = ("--fitness", "own.py:fitness") if job == "cluster" else ()
    settings = ("--seeds", 1, "--population", 3, "--evaluations", 6, "--optimizer", optimizer, "--backend", "cpu", *own)
    compare = ("compare", job, tickets, *COLUMNS, *settings, "--json")
    desk.run(*compare, "--out", "alone")
    summary = desk.run(*compare, "--out", "spread", "--scheduler", cluster.address).summary
    assert sum(worker["tasks"] for worker in summary["workers"]) == summary["cells"]
    assert [worker["copies"] for worker in summary["workers"]] == [1, 1]
    for table in ("results.csv", "trials.csv"):
        alone, spread = (
            [{name: cell for name, cell in row.items() if "seconds" not in name} for row in desk.read(Path(out, table))]
            for out in ("alone", "spread")
        )
        assert alone == spread
    again = desk.run(*compare, "--out", "spread", "--scheduler", cluster.address).summary
    assert (again["cells_reused"], again["workers"]) == (summary["cells"], [])


@pytest.mark.parametrize("model", ["router", "topics"])
def test_predict_matches_a_single_process_with_a_bad_file_among_many(desk, cluster, request, monkeypatch, model):
    monkeypatch.setattr(batches, "BATCH_ROWS", 10)
    inputs = [desk.write(Path(f"{n}.csv"), ("Body", "Team"), desk.complaints(12 * n, seed=n)) for n in range(4)]
    predict = ("predict", request.getfixturevalue(model), "missing.csv", *inputs, "--explain", "--backend", "cpu")
    desk.run(*predict, "--out-dir", "alone")
    result = desk.run(*predict, "--out-dir", "spread", "--scheduler", cluster.address)
    assert result.status == 2 and "1 of 5 inputs" in result.err and "2 Dask workers ran 11 tasks" in result.out
    assert all(("alone" / path).read_bytes() == ("spread" / path).read_bytes() for path in inputs)


def echo(context, task):
    if task == "fail":
        raise InputError("The task's own message.")
    if task == "die":
        os._exit(1)
    return context.shared, task


@pytest.fixture
def task(monkeypatch):
    """Workers cannot import this file, so its function goes by value."""
    import cloudpickle

    monkeypatch.setattr(workers, "pickle", cloudpickle)
    modules = sys.modules[__name__], sys.modules[until.__module__]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    yield echo
    for module in modules:
        cloudpickle.unregister_pickle_by_value(module)


def test_results_keep_their_order_and_few_tasks_are_taken_ahead_when_a_worker_dies(cluster, task):
    taken, results = [], []
    with connect(cluster.address) as remote:
        for finished in remote.map(task, "corpus", (taken.append(n) or n for n in range(40)), in_order=True):
            results.append(finished.result)
            assert len(taken) - len(results) <= 6
            if len(results) == 10:
                cluster.kill(min(cluster.processes))
        with pytest.raises(InputError, match="own message"):
            list(remote.map(task, None, ["fail"]))
    assert results == [("corpus", n) for n in range(40)]


@pytest.fixture
def tight_cluster(cluster, task, monkeypatch):
    """For tests that pause workers."""
    monkeypatch.setattr(worker_pool, "RETURN_SECONDS", 1)
    yield cluster
    cluster.limit_memory(AMPLE_MEMORY, list(cluster.statuses()))


def peak(context, seconds):
    """Takes 87% of the worker's memory for a while after Dask has paused it."""
    worker, ballast = get_worker(), np.ones(2**25)
    worker.memory_manager.memory_limit = worker.monitor.get_process_memory() / 0.87
    until(lambda: worker.status.name == "paused")
    time.sleep(seconds)
    worker.memory_manager.memory_limit = AMPLE_MEMORY
    return ballast.size


def leak(context, task):
    """Leaves its worker paused for good."""
    worker = get_worker()
    worker.memory_manager.memory_limit = NO_MEMORY
    until(lambda: worker.status.name == "paused")
    time.sleep(2 * worker_pool.POLL_SECONDS)
    return task


def test_tasks_finish_once_each_on_paused_workers_however_long_all_are_paused(tight_cluster):
    with connect(tight_cluster.address) as remote:
        assert [finished.result for finished in remote.map(peak, None, [2, 2, 0.5])] == [2**25] * 3
        used, notes = remote.account()
    assert [worker["copies"] for worker in used] == [1, 1] and notes == []


def test_workers_that_stay_paused_give_their_results_and_then_an_error_that_names_memory(tight_cluster):
    with connect(tight_cluster.address) as remote:
        assert [finished.result for finished in remote.map(leak, None, "ab", in_order=True)] == ["a", "b"]
        assert remote.count() == 2  # fewer shares would be larger ones
        with pytest.raises(WorkersLost, match="paused for lack of memory"):
            list(remote.map(echo, None, "c"))


@pytest.mark.parametrize("has_the_data", [False, True])
def test_a_task_moves_from_a_worker_that_pauses_before_starting_it(tight_cluster, has_the_data, monkeypatch):
    monkeypatch.setattr(workers, "MOST_ATTEMPTS", 1)
    first, second = sorted(tight_cluster.statuses())

    def pausing(worker):
        tight_cluster.limit_memory(NO_MEMORY, [worker])  # a task is taken after its worker has been chosen
        yield "task"

    with connect(tight_cluster.address) as remote:
        list(remote.map(echo, None, range(2 * has_the_data)))
        assert [finished.worker for finished in remote.map(echo, None, pausing(first))] == [second]
        with pytest.raises(WorkersLost, match="paused for lack of memory"):
            list(remote.map(echo, None, pausing(second)))
        assert remote.account()[1] == []


def test_a_run_waits_for_workers_that_another_run_s_tasks_have_paused(tight_cluster):
    with connect(tight_cluster.address) as other, ThreadPoolExecutor(1) as pool:
        peaks = pool.submit(list, other.map(peak, None, [2.5, 2.5]))
        until(lambda: set(tight_cluster.statuses().values()) == {"paused"})
        with connect(tight_cluster.address) as remote:
            assert [finished.result for finished in remote.map(echo, "corpus", [1])] == [("corpus", 1)]
        assert len(peaks.result()) == 2


def stay(context, doomed):
    if get_worker().address == doomed:
        leak(context, None)
        time.sleep(60)
    return "done"


@pytest.mark.parametrize("end", ["killed", "retired"])
def test_a_task_runs_again_when_its_paused_worker_goes(tight_cluster, end):
    first, second = sorted(tight_cluster.statuses())
    pid = tight_cluster.client.run(os.getpid)[first]

    def remove():
        until(lambda: tight_cluster.statuses()[first] == "paused")
        time.sleep(2 * worker_pool.POLL_SECONDS)
        if end == "retired":
            tight_cluster.client.retire_workers([first])
        tight_cluster.kill(pid)

    with connect(tight_cluster.address) as remote, ThreadPoolExecutor(1) as pool:
        removal = pool.submit(remove)
        assert [(done.worker, done.result) for done in remote.map(stay, None, [first])] == [(second, "done")]
        assert remote.account()[1] == ["Tasks that were run again because their worker was lost: 1."]
        removal.result()


def test_losing_every_worker_or_the_scheduler_ends_the_run(task, tmp_path, monkeypatch):
    monkeypatch.setattr(worker_pool, "RETURN_SECONDS", 0.3)
    monkeypatch.setattr(worker_pool, "ANSWER_SECONDS", 3)
    with new_cluster(tmp_path) as cluster:
        cluster.scale_to(1)
        with connect(cluster.address) as remote:
            with pytest.raises(WorkersLost, match="no worker"):
                list(remote.map(task, None, ["die"]))
            cluster.client.close()
            cluster.local.close()
            with pytest.raises(WorkersLost, match="no longer answers"):
                list(remote.map(task, None, [1]))


@pytest.mark.parametrize(("version", "cause"), [("9.9", "has swarmtext 9.9"), (None, "has no swarmtext")])
def test_a_worker_without_this_version_is_refused(desk, cluster, tickets, version, cause):
    def pretend(version):
        from importlib import metadata
        from types import SimpleNamespace

        real = metadata.real = metadata.distribution
        metadata.distribution = lambda name: SimpleNamespace(version=version) if version else real("not-installed")

    def restore():
        from importlib import metadata

        metadata.distribution = metadata.real

    odd = [min(cluster.client.nthreads())]
    cluster.client.run(pretend, version, workers=odd)
    try:
        refusal = desk.fit("train", tickets, *COLUMNS, "--out", "out", "--scheduler", cluster.address).refusal()
    finally:
        cluster.client.run(restore, workers=odd)
    assert cause in refusal and odd[0] in refusal and not Path("out").exists()


@pytest.mark.skipif(gpu_problem() is None, reason="These workers have a GPU.")
def test_workers_without_a_gpu_are_refused_when_one_is_demanded(desk, cluster, router, tickets):
    refusal = desk.run("predict", router, tickets, "--backend", "gpu", "--scheduler", cluster.address).refusal()
    assert "worker at" in refusal and "GPU backend cannot run" in refusal


def test_tls_without_certificates_ends_the_process_with_one_line(cluster, router, tickets):
    address = cluster.address.replace("tcp", "tls")
    command = [sys.executable, "-m", "swarmtext", "predict", router, tickets, "--scheduler", address]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and "TLS configuration" in result.stderr and result.stderr.count("\n") == 1


def test_no_scheduler_no_workers_or_no_extra_is_one_message(desk, router, tickets, tmp_path, monkeypatch):
    def refusal(address):
        return desk.run("predict", router, tickets, "--scheduler", address).refusal()

    monkeypatch.setattr(worker_pool, "CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        assert "Cannot reach" in refusal(address)
        silent.listen()
        assert "Cannot reach" in refusal(address) and "Cannot reach" in refusal(f"tpc://{address}")
    assert "must be like" in refusal("")
    monkeypatch.undo()
    monkeypatch.setattr(worker_pool, "FIRST_WORKER_SECONDS", 0)
    with new_cluster(tmp_path) as empty:
        assert "has no workers" in refusal(empty.address)
        monkeypatch.setattr(connection, "find_spec", lambda name: None)
        assert '".[dask]"' in refusal(empty.address)
