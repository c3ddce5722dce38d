"""Seconds per five-fold SVM trial, with every side replaying the distinct trials of one real search.

All sides use word TF-IDF, the same folds, class weights and tolerance, and every core. The distances are computed
beforehand for the batched solver and for the precomputed kernel alike.
"""

from itertools import groupby

import numpy as np
from corpora import load, word_weights
from figures import Figure, isolated, seconds
from sklearn.svm import SVC

from swarmtext.backends import choose_backend
from swarmtext.backends.cpu.threads import THREADS, in_threads
from swarmtext.engine.optimizers.ifoa import ImprovedFruitFly
from swarmtext.engine.settings import Swarm
from swarmtext.engine.watch import Watch
from swarmtext.routing.folds import assign_folds
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.settings import Tuning
from swarmtext.routing.solvers import SEARCH_TOLERANCE
from swarmtext.routing.space import Space
from swarmtext.routing.tuning import FOLDS, cross_validation, tune

MOST_ROWS = {"fudan5": None, "complaints-zh": None, "dmoz-health": 4000}
GENERATIONS = 6
GPU_TRIALS, GPU_FLIES = 4000, 250


def against_scikit_learn():
    for name in MOST_ROWS:
        rows = _rows(name, "cpu")
        trials = _trials(rows, Tuning().swarm.population, GENERATIONS)
        few = trials[:: -(-len(trials) // (2 * THREADS))]
        title, ours = f"A trial on {name}, of {len(trials)}", isolated(batched, name, trials, "cpu")
        yield Figure(title, ours, "scikit-learn, precomputed kernel", isolated(precomputed, name, trials), 20)
        yield Figure(title, ours, f"`SVC` on sparse rows, {len(few)} of them", isolated(on_sparse_rows, name, few), 50)


def gpu_trials():
    """The library replays a few of the trials, and its time is scaled. Only cuML's ratio has a target."""
    name, rows = "complaints-zh", _rows("complaints-zh", "gpu")
    trials, library = _trials(rows, GPU_FLIES, 8 * GPU_TRIALS // GPU_FLIES)[:GPU_TRIALS], rows.backend.library
    rows.backend.xp.get_default_memory_pool().free_all_blocks()  # or the timed processes would find the GPU full
    sides = isolated(batched, name, trials, "gpu"), isolated(batched, name, trials[::400], "gpu", "library")
    ours, peer = (side._replace(seconds=side.seconds * GPU_TRIALS) for side in sides)
    if len(trials) < GPU_TRIALS:
        ours = ours._replace(remark=f"scaled from {len(trials):,}")
    least_ratio = 100 if library == "cuML" else None
    yield Figure(f"{GPU_TRIALS:,} trials on {name}, GPU", ours, f"{library}, scaled", peer, least_ratio, 5)


def _rows(name, backend):
    texts, labels = load(name, MOST_ROWS[name])
    classes = np.unique(labels, return_inverse=True)[1]
    view = word_weights(texts)
    return TrainingSet([view], classes, np.arange(len(classes)), np.bincount(classes), choose_backend(backend))


def _trials(rows, flies, generations):
    tuning = Tuning(Space(), Swarm(ImprovedFruitFly, flies, generations), patience=None)
    return tune(rows, np.arange(len(rows)), tuning, Watch()).trials


def _folds(rows):
    return assign_folds(rows.classes, np.arange(len(rows)), FOLDS, seed=0)


def batched(name, trials, backend, solver="batched"):
    rows = _rows(name, backend)

    def replay(chosen):
        objective = cross_validation(rows, np.arange(len(rows)), Tuning(Space(), solver=solver), Watch(), "Tuning")
        for _, generation in groupby(chosen, lambda trial: trial.generation):
            objective(np.array([trial.point for trial in generation]))

    replay(trials[:1])  # takes the distances, and loads the compiled code
    return seconds(replay, trials) / len(trials)


def precomputed(name, trials):
    rows = _rows(name, "cpu")
    distances, fold = rows.distances[0], _folds(rows)

    def run(trial):
        kernel = np.exp(-trial.parameters.gamma * distances)
        for held in range(FOLDS):
            train = np.flatnonzero(fold != held)
            inner, outer = (kernel[np.ix_(part, train)].astype(float) for part in (train, np.flatnonzero(fold == held)))
            for own, costs in enumerate(trial.parameters.costs(rows).tolist()):
                model = SVC(kernel="precomputed", class_weight=dict(enumerate(costs)), tol=SEARCH_TOLERANCE)
                model.fit(inner, (rows.classes[train] == own).astype(int)).decision_function(outer)

    return seconds(in_threads, run, trials) / len(trials)  # LIBSVM releases the interpreter's lock


def on_sparse_rows(name, trials):
    """`SVC` as it comes, one against one, which is faster on sparse rows than one against the rest."""
    rows = _rows(name, "cpu")
    fold = _folds(rows)

    def run(task):
        trial, held = task
        model = SVC(C=trial.C, gamma=trial.gamma, tol=SEARCH_TOLERANCE)
        model.fit(rows.views[0][fold != held], rows.classes[fold != held]).predict(rows.views[0][fold == held])

    tasks = [(trial.parameters, held) for trial in trials for held in range(FOLDS)]
    return seconds(in_threads, run, tasks) / len(trials)
