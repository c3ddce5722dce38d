"""Seconds per five-fold SVM trial, with every side replaying the distinct trials of one real search.

    python benchmarks/svm_trials.py [--generations N] [--sparse-trials N] [--backend cpu|gpu]

All sides use word TF-IDF, the same folds, class weights and tolerance, and every core. The distances are computed
beforehand for the batched solver and for the precomputed kernel alike.
"""

import argparse
import time
from itertools import groupby

import numpy as np
from corpora import load
from figures import print_table
from scipy.stats import gmean
from sklearn.svm import SVC

from swarmtext.backends import choose_backend
from swarmtext.backends.cpu_threads import THREADS, in_threads
from swarmtext.engine.routing.problem import Rows
from swarmtext.engine.routing.space import Space
from swarmtext.engine.routing.tuning import FOLDS, SEARCH_TOLERANCE, CrossValidation, Tuning, tune
from swarmtext.text.views import WordView
from swarmtext.text.words import Analyzer

# The rows used, and cuML 26.10's seconds a trial on an H100, measured apart from this script.
CORPORA = {"fudan5": (None, 0.26), "complaints-zh": (None, 0.93), "dmoz-health": (4000, 1.55)}


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def replay(objective, trials):
    for _, generation in groupby(trials, lambda trial: trial.generation):
        objective(np.array([trial.point for trial in generation]))


def precomputed(distances, rows, fold, trials):
    def run(trial):
        kernel = np.exp(-trial.parameters.gamma * distances)
        for held in range(FOLDS):
            train = np.flatnonzero(fold != held)
            inner, outer = (kernel[np.ix_(part, train)].astype(float) for part in (train, np.flatnonzero(fold == held)))
            for own, costs in enumerate(trial.parameters.costs(rows.sizes).tolist()):
                model = SVC(kernel="precomputed", class_weight=dict(enumerate(costs)), tol=SEARCH_TOLERANCE)
                model.fit(inner, (rows.classes[train] == own).astype(int)).decision_function(outer)

    in_threads(run, trials)  # LIBSVM releases the interpreter's lock


def on_sparse_rows(rows, fold, trials):
    """`SVC` as it comes, one against one, which is faster on sparse rows than one against the rest."""

    def run(task):
        trial, held = task
        model = SVC(C=trial.C, gamma=trial.gamma, tol=SEARCH_TOLERANCE)
        model.fit(rows.views[0][fold != held], rows.classes[fold != held]).predict(rows.views[0][fold == held])

    in_threads(run, [(trial.parameters, held) for trial in trials for held in range(FOLDS)])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--generations", type=int, help="by default, the search stops when it has levelled off")
    parser.add_argument("--sparse-trials", type=int, help="time SVC on sparse rows on this many evenly spaced trials")
    parser.add_argument("--backend", default="auto")
    options = parser.parse_args()
    backend, lines, ratios = choose_backend(options.backend), [], []
    for name, (most, cuml_seconds) in CORPORA.items():
        texts, labels = load(name, most)
        names, classes = np.unique(labels, return_inverse=True)
        rows = Rows([WordView().fit_transform(Analyzer().tokenize(texts))], classes, len(names), backend, True)
        groups, tuning = np.arange(len(rows)), Tuning(Space(), iterations=options.generations)
        trials = tune(rows, groups, tuning).trials
        objective = CrossValidation(rows, groups, tuning)
        fold, distances = backend.to_host(objective.fold), backend.to_host(rows.distances[0])
        few = trials[:: -(-len(trials) // (options.sparse_trials or len(trials)))]
        ours = seconds(replay, objective, trials) / len(trials)
        peers = [
            seconds(precomputed, distances, rows, fold, trials) / len(trials),
            seconds(on_sparse_rows, rows, fold, few) / len(few),
            *([cuml_seconds] if backend.name == "gpu" else []),
        ]
        ratios.append(np.array(peers) / ours)
        lines.append([name, len(trials), f"{ours:.4f}", *(f"{peer:.2f} ({peer / ours:.0f}×)" for peer in peers)])
    lines.append(["geometric mean", "", "", *(f"{ratio:.0f}×" for ratio in gmean(ratios))])
    print(f"Backend {backend.name}, {THREADS} threads.\n")
    header = ["corpus", "trials", "batched", "scikit-learn, precomputed", "`SVC`, sparse rows", "cuML on an H100"]
    print_table(header[: len(lines[0])], lines)


if __name__ == "__main__":
    main()
