"""Whether texts in markup and footers get the topics and the routing of the bare texts.

python benchmarks/wrapping.py topics|routing [CORPUS ...] [--bare] [--seeds N]

With --bare, nothing is wrapped, which shows what cleaning does to a corpus as it comes.
"""

import argparse
import random

import corpora
import numpy as np
from sklearn.metrics import normalized_mutual_info_score
from wrappers import wrapped

from swarmtext import SwarmClassifier, SwarmClusterer

CORPORA = ["banking77-train", "thucnews-titles", "dmoz-health", "complaints-zh", "cfpb"]
ROWS = 1500
SEARCH = {"population": 4, "iterations": 2}  # short, and the same for each version of the texts


def topics(texts, labels, seed, clean):
    model = SwarmClusterer(len(set(labels)), clean=clean, random_state=seed).fit(texts)
    return normalized_mutual_info_score(labels, model.labels_)


def routing(texts, labels, seed, clean):
    order = np.random.default_rng(seed).permutation(len(labels))
    train, test = np.split(order, [min(ROWS, 2 * len(order) // 3)])
    model = SwarmClassifier(clean=clean, random_state=seed, **SEARCH).fit(texts[train], labels[train])
    return 100 * model.score(texts[test], labels[test])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["topics", "routing"])
    parser.add_argument("corpora", nargs="*", default=CORPORA)
    parser.add_argument("--bare", action="store_true")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_intermixed_args()
    measure, rows, digits = (topics, ROWS, 3) if options.job == "topics" else (routing, 2 * ROWS, 1)
    # Each version is a name, whether it is wrapped, and whether it is cleaned.
    versions = [("Bare", False, True), ("Wrapped", True, True), ("Wrapped, not cleaned", True, False)]
    if options.bare:
        versions = [("Cleaned", False, True), ("Not cleaned", False, False)]
    print(f"| Corpus | {' | '.join(name for name, _, _ in versions)} |\n|---|{'---|' * len(versions)}")
    for corpus in options.corpora:
        bare, labels = corpora.load(corpus, rows)
        cells = []
        for _, wraps, clean in versions:
            scores = []
            for seed in range(options.seeds):
                draw = random.Random(seed)
                texts = np.array([wrapped(text, draw) for text in bare] if wraps else bare, object)
                scores.append(measure(texts, labels, seed, clean))
            cells.append(f"{np.mean(scores):.{digits}f} ± {np.std(scores, ddof=1):.{digits}f}")
        print(f"| {corpus} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
