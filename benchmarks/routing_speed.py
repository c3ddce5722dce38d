"""The speed of `train` and `predict` beside their peers', on the same cores."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np
from corpora import load, path_of
from figures import Figure, Measure, command, isolated, seconds, swarmtext
from joblib import cpu_count, parallel_config
from routing_peers import linear_svc
from scipy import sparse
from sklearn.svm import SVC

from swarmtext import SwarmClassifier
from swarmtext import load as load_model
from swarmtext.backends import choose_backend
from swarmtext.backends.cpu.threads import in_threads, row_blocks
from swarmtext.files.writers.tables import write_table
from swarmtext.text.documents import Texts

CORPORA = ["fudan5", "complaints-zh", "dmoz-health", "banking77-train"]
PREDICTED, MODEL_ROWS, PREDICTED_ROWS = ["complaints-zh", "banking77-train"], 3000, 2000
LARGE = "shopping-zh"
USUAL = dict.fromkeys(["complaints-zh", "dmoz-health", "it-tickets", "banking77-train"]) | {"thucnews-titles": 8000}
KERNEL_ROWS = 16_000


def against_optuna():
    """The peer runs two trials on each core, and its search's time is scaled to as many trials as `train` reports."""
    timed = 2 * cpu_count()
    for name in CORPORA:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            ours = swarmtext("train", path_of(name), "--out", folder / "run")
            trials = json.loads((folder / "run" / "summary.json").read_text("utf-8"))["trials"]
            peer = command(Path(__file__).with_name("svc_optuna.py"), name, timed, folder)
            search = float((folder / "search-seconds").read_text())
        peer = peer._replace(seconds=peer.seconds + search * (trials / timed - 1))
        yield Figure(f"`train` {name}, {trials} trials", ours, f"jieba, `SVC`, Optuna; scaled from {timed}", peer, 30)


def against_a_script():
    """Whole processes on one file. The script is timed with and without workers, and the faster counts."""
    times = []
    with tempfile.TemporaryDirectory() as scratch:
        data, script = Path(scratch, "data.csv"), Path(__file__).with_name("linear_svc.py")

        def train(name, rows):
            write_table(data, ["text", "label"], zip(*map(list, load(name, rows)), strict=True))
            return swarmtext("train", data, "--out", Path(scratch, name))

        for name, rows in USUAL.items():
            ours = train(name, rows)
            peer = min(command(script, data, Path(scratch, "model"), workers) for workers in (1, -1))
            times.append([ours.seconds, peer.seconds])
            yield Figure(f"`train` {name}", ours, "Tuned `LinearSVC`, words", peer)
        ours, peer = (Measure(mean, 0) for mean in np.exp(np.log(times).mean(axis=0)))
        yield Figure("Geometric mean", ours, "", peer, 1)
        yield Figure(f"`train` {KERNEL_ROWS:,} rows of {LARGE}", train(LARGE, KERNEL_ROWS), most_gigabytes=2.3)


def against_linear_svc():
    """The whole command on every row, then both sides from Python on four fifths, scored on the rest."""
    with tempfile.TemporaryDirectory() as scratch:
        whole = swarmtext("train", path_of(LARGE), "--out", Path(scratch, "run"))
        yield Figure(f"`train` {LARGE}", whole, most_seconds=300, most_gigabytes=4)
    ours = isolated(_fit_and_score, "swarmtext")
    for side in ("words", "words and characters"):
        yield Figure(f"`fit` {LARGE}", ours, f"Tuned `LinearSVC`, {side}", isolated(_fit_and_score, side))


def against_predict():
    """Both sides get the same vectors, and `SVC` gets the tuned kernel. Then the whole command, which has no peer."""
    for name in PREDICTED:
        with tempfile.TemporaryDirectory() as scratch:
            run, data, one = (Path(scratch, part) for part in ("run", "data.csv", "one.csv"))
            texts, labels = load(name, MODEL_ROWS)
            write_table(data, ["text", "label"], zip(texts, labels.tolist(), strict=True))
            write_table(one, ["text"], [texts[:1]])
            swarmtext("train", data, "--out", run)
            ours, peer = (isolated(_predict_from_views, name, run, by_svc) for by_svc in (False, True))
            yield Figure(f"Predicting {PREDICTED_ROWS:,} vectors of {name}", ours, "`SVC.predict`", peer, 10)
            yield Figure(f"`predict` {len(texts):,} rows of {name}", swarmtext("predict", run, data))
            yield Figure(f"`predict` one row of {name}", swarmtext("predict", run, one))


def _fit_and_score(side):
    texts, labels = load(LARGE)
    texts, tested = np.array(texts, object), np.random.default_rng(0).permutation(len(labels)) % 5 == 0
    began = time.perf_counter()
    if side == "swarmtext":
        predicted = SwarmClassifier().fit(texts[~tested], labels[~tested]).predict(texts[tested])
    else:
        with parallel_config(n_jobs=-1):
            predicted = linear_svc(texts[~tested], labels[~tested], texts[tested], 0, characters=side != "words")
    return time.perf_counter() - began, f"accuracy {np.mean(predicted == labels[tested]):.3f}"


def _predict_from_views(name, run, by_svc):
    texts, labels = load(name, MODEL_ROWS)
    router = load_model(run).model_
    views = router.vectorizer.transform(Texts(texts), choose_backend())
    rows = np.linspace(0, len(texts), PREDICTED_ROWS, endpoint=False).astype(int)
    if not by_svc:
        # The first call loads the compiled code, which a long file pays for once.
        return min(seconds(router.values, [view[rows] for view in views], choose_backend()) for _ in range(2))
    joined = sparse.hstack([view * scale for view, scale in zip(views, router.svm.gammas**0.5, strict=True)], "csr")
    cost = json.loads((run / "summary.json").read_text("utf-8"))["parameters"]["C"]
    peer = SVC(C=cost, gamma=1).fit(joined, labels)
    return seconds(in_threads, lambda block: peer.predict(joined[rows[block]]), row_blocks(len(rows)))
