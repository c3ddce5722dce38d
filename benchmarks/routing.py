"""Routing quality beside the peers, on the same splits. Prints Markdown tables.

    python benchmarks/routing.py [--methods NAME ...] [--corpora NAME ...] [--keep FOLDER]

With --keep, finished runs and sentence vectors are stored there and are not repeated.
"""

import argparse
import json
import shelve
import tempfile
from functools import cache, partial
from itertools import product
from pathlib import Path

import numpy as np
import routing_peers as peers
from corpora import load
from figures import print_table
from sklearn.metrics import f1_score

from swarmtext import SwarmClassifier
from swarmtext.text.encoder import Encoder

# The defaults were chosen on the first three corpora, and confirmed on the last three.
CORPORA = ["complaints-zh", "cfpb", "banking77-train", "fudan5", "dmoz-health", "thucnews-titles"]
OWN_TEST = "banking77-test"
MOST_ROWS, HELD_OUT, SEEDS, PRECISION = 3000, 0.3, (0, 1, 2), 0.95


@cache
def corpus(name, rows=None):
    texts, labels = load(name, rows)
    return np.array(texts, object), np.asarray(labels)


def split(name, seed):
    """Training texts and labels, then unseen ones. An unseen text never repeats a training text."""
    if name == OWN_TEST:
        return *corpus("banking77-train"), *corpus(name)
    texts, labels = corpus(name, MOST_ROWS)
    order = np.random.default_rng(seed).permutation(len(texts))
    test, train = np.split(order, [int(HELD_OUT * len(order))])
    known = set(texts[train])
    test = [row for row in test if texts[row] not in known]
    return texts[train], labels[train], texts[test], labels[test]


def swarm(train, labels, test, seed, encoder=False, **settings):
    name = peers.encoder_for(train) if encoder else None
    model = SwarmClassifier(precision=PRECISION, encoder=name, random_state=seed, **settings).fit(train, labels)
    routing = model.route(test)
    return routing.predicted, {
        "reported": model.summary_["scores"]["accuracy"],
        "trials": model.summary_["trials"],
        "fitness": model.history_[-1].best,
        "routed": [not reason for reason in routing.review],
    }


METHODS = {
    "swarmtext": swarm,
    "LinearSVC, words": peers.linear_svc,
    "LinearSVC, words and characters": partial(peers.linear_svc, characters=True),
    "fastText": peers.fast_text,
    "swarmtext with an encoder": partial(swarm, encoder=True),
    "encoder, logistic regression": peers.encoder_with_regression,
}


def run(method, name, seed):
    train, labels, test, truth = split(name, seed)
    result = METHODS[method](train, labels, test, seed)
    predicted, extra = result if isinstance(result, tuple) else (result, {})
    right = np.asarray(predicted) == truth
    if "routed" in extra:
        extra |= {"routed": int(sum(extra["routed"])), "routed_right": int(right[extra["routed"]].sum())}
    return {
        "accuracy": right.mean(),
        "macro_f1": f1_score(truth, predicted, average="macro"),
        "rows": len(right),
    } | extra


def remember_vectors(folder):
    """Both sides encode the same texts for every seed, and that would be most of the run."""
    encode = Encoder.encode

    def remembering(view, texts, *device):
        with shelve.open(str(folder / Path(view.source).name)) as known:
            if new := [text for text in dict.fromkeys(texts) if text not in known]:
                known.update(zip(new, encode(view, new, *device), strict=True))
            return np.stack([known[text] for text in texts])

    Encoder.encode = remembering


def report(results, methods, corpora):
    pooled = [name for name in corpora if name != OWN_TEST]

    def cell(method, names):
        runs = [results[method, name, seed] for name in names for seed in SEEDS]
        return ", ".join(f"{np.mean([run[score] for run in runs]):.3f}" for score in ("accuracy", "macro_f1"))

    lines = [[name, *(cell(method, [name]) for method in methods)] for name in corpora]
    if pooled:
        lines.insert(len(pooled), ["mean", *(cell(method, pooled) for method in methods)])
    print_table(["accuracy, macro-F1", *methods], lines)
    for method in methods:
        runs = [results[method, name, seed] for name in pooled for seed in SEEDS]
        if runs and "reported" in runs[0]:
            mean = {key: np.mean([run[key] for run in runs]) for key in runs[0]}
            print(
                f"{method}: reported accuracy {mean['reported']:.4f}, on new rows {mean['accuracy']:.4f}; "
                f"asked for precision {PRECISION}, routed {mean['routed'] / mean['rows']:.1%} of new rows "
                f"at {mean['routed_right'] / mean['routed']:.4f}; {mean['trials']:.0f} trials"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=list(METHODS))
    parser.add_argument("--corpora", nargs="+", default=[*CORPORA, OWN_TEST])
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, results = options.keep or Path(scratch), {}
        folder.mkdir(parents=True, exist_ok=True)
        remember_vectors(folder)
        for name, seed, method in product(options.corpora, SEEDS, options.methods):
            path = folder / f"{method} on {name} {seed}.json"
            if not path.exists():
                path.write_text(json.dumps(run(method, name, seed)))
            results[method, name, seed] = json.loads(path.read_text())
    report(results, options.methods, options.corpora)


if __name__ == "__main__":
    main()
