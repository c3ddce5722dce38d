"""What the fruit flies add, at equal cost: the same number of candidates, folds and unseen rows for each optimiser.

python benchmarks/routing_swarms.py
"""

from dataclasses import replace

import numpy as np
from figures import print_table
from routing import CORPORA, SEEDS, split
from scipy import stats
from sklearn.metrics import f1_score

from swarmtext.backends import choose_backend
from swarmtext.engine.watch import Watch
from swarmtext.routing.preparation import encode_labels, group_pairs, prepare
from swarmtext.routing.settings import RouterOptions, router_settings
from swarmtext.routing.training import plan_training
from swarmtext.text.documents import Texts
from swarmtext.text.settings import TextSettings

# Each has the generations that `train` would run, or only this many candidates.
SEARCHES = {"ifoa": None, "random": None, "tpe": None, "the first generation alone": 8, "the first guess alone": 1}


def run(name, seed):
    """For each search: its best fitness, and macro-F1 and accuracy on unseen rows."""
    train, labels, test, truth = split(name, seed)
    backend, labels = choose_backend(), encode_labels(np.arange(len(train)), labels)
    prepared = prepare(Texts(train), labels, group_pairs(None, 0), TextSettings(), backend)
    rows, unseen = prepared.rows, prepared.vectorizer.transform(Texts(test), backend)
    for search, candidates in SEARCHES.items():
        options = RouterOptions(optimizer="ifoa" if candidates else search, random_state=seed)
        tuning = router_settings(options).tuning
        space = replace(tuning.space, views=len(rows.views))
        tuning = replace(tuning, space=space, patience=None, evaluations=candidates)
        training = plan_training(rows, tuning, Watch())
        tuned = training.tune()
        parts = training.fit(tuned.parameters).svm, training.fit_profiles(tuned.parameters)
        predicted = labels.names[sum(part.values(unseen, backend) for part in parts).argmax(axis=1)]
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
