"""What the fruit flies add, at equal cost: the same number of candidates, folds and unseen rows for each optimiser.

python benchmarks/routing_swarms.py
"""

import numpy as np
from figures import print_table
from routing import CORPORA, SEEDS, split
from scipy import stats
from sklearn.metrics import f1_score

from swarmtext.backends import choose_backend
from swarmtext.engine.optimizers.registry import find_optimizer
from swarmtext.routing.copies import copy_pairs
from swarmtext.routing.folds import join
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.space import text_space
from swarmtext.routing.training import Training
from swarmtext.routing.tuning import Tuning
from swarmtext.text.vectorizer import Vectorizer, fingerprints
from swarmtext.text.words import Analyzer

CANDIDATES = 64
SEARCHES = {"ifoa": CANDIDATES, "random": CANDIDATES, "tpe": CANDIDATES, "the first guess alone": 1}


def run(name, seed):
    """For each search: its best fitness, and macro-F1 and accuracy on unseen rows."""
    train, labels, test, truth = split(name, seed)
    vectorizer, backend = Vectorizer(Analyzer()), choose_backend()
    views, (names, classes) = vectorizer.fit_transform(train), np.unique(labels, return_inverse=True)
    unseen = vectorizer.transform(vectorizer.prepare(test))
    rows = TrainingSet(views, classes, len(names), backend, unit_length=True)
    groups = join(len(rows), copy_pairs(train, fingerprints(train), views[vectorizer.finest]))
    for search, candidates in SEARCHES.items():
        optimizer = find_optimizer(search if candidates > 1 else "random", binary=False)
        space = text_space(len(views), paper=False)
        training = Training(rows, groups, Tuning(space, optimizer, evaluations=candidates, seed=seed))
        tuned = training.tune()
        parts = training.fit(tuned.parameters).machine, training.fit_profiles(tuned.parameters)
        predicted = names[sum(part.values(unseen, backend) for part in parts).argmax(axis=1)]
        yield tuned.score, f1_score(truth, predicted, average="macro"), np.mean(predicted == truth)


def main():
    results = np.array([list(run(name, seed)) for name in CORPORA for seed in SEEDS])
    lines = []
    for search, scores in zip(SEARCHES, results.swapaxes(0, 1), strict=True):
        leads = results[:, 0] - scores
        margins = stats.sem(leads) * stats.t.ppf(0.975, len(leads) - 1)
        shown = [f"{100 * lead:+.2f} ± {100 * margin:.2f}" for lead, margin in zip(leads.mean(0), margins, strict=True)]
        lines.append([search, *(f"{mean:.4f}" for mean in scores.mean(axis=0)), *shown[:2]])
    print_table(["search", "fitness", "macro-F1", "accuracy", "IFOA's lead in fitness", "in macro-F1"], lines)


if __name__ == "__main__":
    main()
