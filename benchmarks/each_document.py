"""The mayfly paper, read as a search for each document instead of one for the corpus. Prints a Markdown table.

python benchmarks/each_document.py [CORPUS ...] [--seeds 5] [--evaluations 3000]
"""

import argparse

import numpy as np
from corpora import load
from figures import print_table
from sklearn.metrics import normalized_mutual_info_score

from swarmtext.backends import choose_backend
from swarmtext.engine.optimizers.paper_mayfly import PaperMayfly
from swarmtext.engine.search import search
from swarmtext.topics.paper import paper_kmeans, paper_weights

FLIES, CPU = 40, choose_backend("cpu")


def best_mask(weights, evaluations, seed):
    """Over the terms of one document, by MAD."""

    def deviation(masks):
        sizes = np.maximum(masks.sum(axis=1), 1)
        return (masks * abs(weights - (masks @ weights / sizes)[:, None])).sum(axis=1) / sizes

    swarm = PaperMayfly(len(weights), FLIES, evaluations // FLIES, seed=seed)
    return search(swarm, deviation, evaluations=evaluations).best


def run(name, evaluations, seed):
    counts, labels = load(name)
    weights = paper_weights(counts.matrix)
    weights.eliminate_zeros()
    kept, documents = weights.copy(), np.split(weights.data, weights.indptr[1:-1])
    kept.data *= np.concatenate([best_mask(own, evaluations, seed) for own in documents if len(own)])
    kept.eliminate_zeros()
    terms = [len(np.unique(each.indices)) for each in (kept, weights)]
    clusters = (paper_kmeans(each, len(set(labels)), CPU, seed) for each in (weights, kept))
    scores = (normalized_mutual_info_score(labels, each) for each in clusters)
    return 1 - kept.nnz / weights.nnz, 1 - terms[0] / terms[1], *scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", nargs="*", default=["tr11", "tr12", "oh15"])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--evaluations", type=int, default=3000)
    options = parser.parse_args()

    def line(name):
        means = np.mean([run(name, options.evaluations, seed) for seed in range(options.seeds)], axis=0)
        return name, *map("{:.0%}".format, means[:2]), *map("{:.3f}".format, means[2:])

    header = ["", "Entries removed", "Vocabulary removed", "NMI on all terms", "NMI after the searches"]
    print_table(header, map(line, options.corpora))


if __name__ == "__main__":
    main()
