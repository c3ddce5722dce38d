"""The speed of clustering beside its peers', on the same cores.

python benchmarks/clustering_speed.py [sib] [mealpy] [scale]

mealpy pins an old NumPy, so install it with `pip install --no-deps mealpy`, and matplotlib and pandas beside it.
"""

import argparse
import resource
import time

import numpy as np
from clustering import peer_counts, sib_clusters
from corpora import load

from swarmtext import SwarmClusterer
from swarmtext.backends import choose_backend
from swarmtext.engine.clustering.fitness import ClusterContrast, MeanAbsoluteDifference
from swarmtext.engine.clustering.paper import paper_weights
from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.search import search

LARGE = ["dmoz-health", "complaints-zh-9k", "banking77-train", "thucnews-titles", "shopping-zh"]
POPULATION, ITERATIONS = 40, 20


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def against_sib():
    """Both sides start from the texts, use every core, and have had a first run to load libraries and workers."""

    def ours(texts, k):
        SwarmClusterer(k).fit(texts)

    def theirs(texts, k):
        sib_clusters(peer_counts(texts), k, seed=0, jobs=-1)

    for side in (ours, theirs):
        side(load("complaints-zh")[0], 7)
    print("\n| corpus | documents | swarmtext, s | sIB, s | times faster | peak so far, GB |\n" + "|---" * 6 + "|")
    for name in LARGE:
        texts, labels = load(name)
        own, peer = (seconds(side, texts, len(set(labels))) for side in (ours, theirs))
        print(f"| {name} | {len(texts):,} | {own:.2f} | {peer:.2f} | {peer / own:.2f} | {peak_gigabytes():.1f} |")


def against_mealpy():
    """mealpy's genetic algorithm on binary variables calls our fitness, one mask at a time, as its interface asks."""
    from mealpy import GA, BinaryVar

    counts, labels = load("wap")
    weights, backend = paper_weights(counts.matrix), choose_backend("cpu")
    classes, terms = np.unique(labels, return_inverse=True)[1], weights.shape[1]

    def mayfly_rate(fitness):
        last = search(Mayfly(terms, POPULATION, ITERATIONS, paper=True), fitness).history[-1]
        return last.evaluations / last.seconds

    def mealpy_rate(fitness):
        scores = []

        def one(solution):
            scores.append(float(fitness(np.asarray(solution)[None] >= 1)[0]))  # its bits are floats in [0, 2)
            return scores[-1]

        problem = {"obj_func": one, "bounds": BinaryVar(n_vars=terms), "minmax": "max", "log_to": None}
        elapsed = seconds(GA.BaseGA(epoch=ITERATIONS, pop_size=POPULATION).solve, problem)
        return len(scores) / elapsed

    print("\n| fitness on wap | mayfly, masks/s | mealpy, masks/s | times faster |\n" + "|---" * 4 + "|")
    fitnesses = {
        "cluster contrast": ClusterContrast(weights, classes, backend),
        "MAD": MeanAbsoluteDifference(weights, backend),
    }
    for name, fitness in fitnesses.items():
        own, peer = mayfly_rate(fitness), mealpy_rate(fitness)
        print(f"| {name} | {own:,.0f} | {peer:,.0f} | {own / peer:.1f} |")


def scale():
    """Distinct short documents, each made of two real headlines of one class."""
    titles, labels = load("thucnews-titles")
    rng, by_class = np.random.default_rng(0), np.argsort(labels, kind="stable").reshape(10, -1)
    print("\n| documents | seconds | peak, GB |\n" + "|---" * 3 + "|")
    for count in (10_000, 100_000, 1_000_000):
        pairs = by_class[rng.integers(10, size=(count, 1)), rng.integers(by_class.shape[1], size=(count, 2))]
        texts = [f"{titles[one]} {titles[other]}" for one, other in pairs.tolist()]
        print(f"| {count:,} | {seconds(SwarmClusterer(10).fit, texts):.1f} | {peak_gigabytes():.1f} |", flush=True)


if __name__ == "__main__":
    studies = {"sib": against_sib, "mealpy": against_mealpy, "scale": scale}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(studies))
    for study in parser.parse_args().studies:
        studies[study]()
