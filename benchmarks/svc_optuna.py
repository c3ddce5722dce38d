"""The peer of a whole `train`: jieba, TF-IDF and an `SVC` that Optuna tunes in five folds, from a file to a model.

    python benchmarks/svc_optuna.py CORPUS TRIALS FOLDER

It writes the model and the seconds that its search took to FOLDER.
"""

import pickle
import sys
import time
from pathlib import Path

import jieba
import numpy as np
import optuna
from corpora import load
from joblib import cpu_count
from routing_peers import words
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import KFold, cross_val_score
from sklearn.svm import SVC

from swarmtext.routing.space import C_RANGE, GAMMA_RANGE


def jieba_words(text):
    return words(text, jieba.lcut)


def main(name, trials, folder):
    texts, labels = load(name)
    vectorizer = TfidfVectorizer(analyzer=jieba_words, sublinear_tf=True)
    rows, folds = vectorizer.fit_transform(texts), KFold(5, shuffle=True, random_state=0)

    def objective(trial):
        ranges = {"C": C_RANGE, "gamma": GAMMA_RANGE}
        settings = {key: trial.suggest_float(key, 2**low, 2**high, log=True) for key, (low, high) in ranges.items()}
        return cross_val_score(SVC(**settings), rows, labels, scoring="f1_macro", cv=folds).mean()

    study = optuna.create_study(direction="maximize")
    # A long search spends most of its trials among the good settings, so those are the ones to time.
    for cost in np.geomspace(2, 512, trials).tolist():
        study.enqueue_trial({"C": cost, "gamma": 2 / cost})
    began = time.perf_counter()
    study.optimize(objective, trials, n_jobs=cpu_count())  # LIBSVM releases the interpreter's lock
    (folder / "search-seconds").write_text(str(time.perf_counter() - began))
    (folder / "model.pickle").write_bytes(pickle.dumps((vectorizer, SVC(**study.best_params).fit(rows, labels))))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
