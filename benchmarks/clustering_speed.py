"""The speed of clustering and term selection beside their peers', on the same cores, for `speed.py`.

mealpy pins an old NumPy, so install it with `pip install --no-deps mealpy`, and matplotlib and pandas beside it.
"""

import os
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from corpora import load, path_of
from figures import Figure, command, isolated, seconds, swarmtext

from swarmtext.backends import choose_backend
from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.optimizers.paper_mayfly import PaperMayfly
from swarmtext.engine.search import search
from swarmtext.engine.settings import Swarm
from swarmtext.topics.fitness import ClusterContrast, MeanAbsoluteDifference
from swarmtext.topics.paper import paper_weights
from swarmtext.topics.selection import starting_masks

LARGE = ["dmoz-health", "complaints-zh-9k", "banking77-train", "thucnews-titles", "shopping-zh"]
FITNESSES = ["cluster contrast", "MAD"]
POPULATION, ITERATIONS, GPU_POPULATION = 40, 50, 1024
WARM_UP_ROWS = 2000
os.environ["TQDM_DISABLE"] = "1"  # mealpy would spend a part of its time on a progress bar


def against_sib():
    """sIB's starts run on every core. Its script is also timed without workers, which are slow to start."""
    script = Path(__file__).with_name("clustering_sib.py")
    isolated(_selecting, _mayfly, FITNESSES[0])  # fills Numba's cache, as any earlier run would have
    for name in LARGE:
        k = len(set(load(name)[1]))
        ours, peer = (isolated(_fitting, side, name, k) for side in (_ours, _sib))
        yield Figure(f"`SwarmClusterer` on {name}", ours, "sIB, ten starts", peer, least_ratio=1)
        with TemporaryDirectory() as folder:
            ours = swarmtext("cluster", path_of(name), "-k", k, "--backend", "cpu", "--out", folder)
            peer = min(command(script, path_of(name), k, jobs, Path(folder, "sib.csv")) for jobs in (1, -1))
        yield Figure(f"`cluster` on {name}", ours, "sIB as a script", peer, least_ratio=1)


def against_mealpy():
    for name in FITNESSES:
        ours, peer = (isolated(_selecting, side, name) for side in (_mayfly, _mealpy))
        yield Figure(f"1,000 masks on wap, by {name}", ours, "mealpy's binary GA", peer, least_ratio=20)


def gpu_iteration():
    for name in FITNESSES:
        title = f"An iteration of {GPU_POPULATION:,} mayflies on wap, by {name}, on the GPU"
        yield Figure(title, isolated(_gpu_iteration, name), most_seconds=0.003)


def _ours(texts, k):
    from swarmtext import SwarmClusterer

    SwarmClusterer(k, backend="cpu").fit(texts)


def _sib(texts, k):
    from clustering_sib import peer_counts, sib_clusters

    sib_clusters(peer_counts(texts), k, seed=0, jobs=-1)


def _fitting(side, name, k):
    """From the texts, on every core, after a run on a part of them that loads libraries and starts workers."""
    texts = load(name)[0]
    side(load(name, WARM_UP_ROWS)[0], k)
    return seconds(side, texts, k)


def _fitness(name, backend):
    counts, labels = load("wap")
    weights = paper_weights(counts.matrix)
    if name == "MAD":
        return MeanAbsoluteDifference(weights, backend), weights.shape[1]
    return ClusterContrast(weights, np.unique(labels, return_inverse=True)[1], backend), weights.shape[1]


def _selecting(side, name):
    """Seconds for 1,000 evaluations of a whole search from random masks, after a short one that loads libraries."""
    (fitness, terms), evaluations = _fitness(name, choose_backend("cpu")), []

    def counted(masks):
        evaluations.append(len(masks))
        return fitness(masks)

    side(fitness, terms, 2)
    return 1000 * seconds(side, counted, terms, ITERATIONS) / sum(evaluations)


def _mayfly(fitness, terms, iterations):
    search(PaperMayfly(terms, POPULATION, iterations), fitness)


def _mealpy(fitness, terms, iterations):
    """It calls our own fitness one mask at a time, as its interface asks. Its bits are floats in [0, 2)."""
    from mealpy import GA, BinaryVar

    def one(solution):
        return float(fitness(np.asarray(solution)[None] >= 1)[0])

    problem = {"obj_func": one, "bounds": BinaryVar(n_vars=terms), "minmax": "max", "log_to": None}
    GA.BaseGA(epoch=iterations, pop_size=POPULATION).solve(problem, seed=0)


def _gpu_iteration(name):
    """The median. Each fitness gets its own preset's swarm, and the search waits for the device in every iteration."""
    backend, paper = choose_backend("gpu"), name == "MAD"
    (fitness, terms), rng = _fitness(name, backend), np.random.default_rng(0)
    start = None if paper else backend.to_device(starting_masks(rng.random(terms), GPU_POPULATION, rng))
    swarm = Swarm(Mayfly, GPU_POPULATION, ITERATIONS, paper=paper).launch(terms, backend, start)
    return median(np.diff([generation.seconds for generation in search(swarm, fitness).history]))
