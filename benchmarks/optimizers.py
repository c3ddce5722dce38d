"""The optimisers beside their rivals, at equal evaluations. Prints Markdown tables.

    python benchmarks/optimizers.py [bits] [reals] [rate] [--seeds 10]

The reals need `pip install matplotlib pandas && pip install --no-deps mealpy`.
"""

import argparse
import os
import time
from collections import Counter
from contextlib import suppress
from functools import cache

import numpy as np
from corpora import load
from figures import print_table
from scipy.optimize import differential_evolution
from scipy.stats import ortho_group

from swarmtext import minimize
from swarmtext.backends import choose_backend
from swarmtext.topics.algebra import unit_length
from swarmtext.topics.fitness import ClusterContrast, MeanAbsoluteDifference
from swarmtext.topics.labelled_selection import ExplainedVariance
from swarmtext.topics.paper import paper_weights

BIT_EVALUATIONS, EVALUATIONS_A_DIMENSION, SOLVED = 10_000, 1000, 1e-8
CPU = choose_backend("cpu")
os.environ["TQDM_DISABLE"] = "1"  # mealpy would spend a part of its time on a progress bar


@cache
def commonest_terms(name, count):
    counts, labels = load(name)
    kept = np.sort(np.argsort(-counts.matrix.getnnz(axis=0), kind="stable")[:count])
    return paper_weights(counts.matrix[:, kept]), np.unique(labels, return_inverse=True)[1]


def mad(name, bits, rng):
    return MeanAbsoluteDifference(commonest_terms(name, bits)[0], CPU)


def contrast(name, bits, rng):
    weights, classes = commonest_terms(name, bits)
    return ClusterContrast(unit_length(weights), classes, CPU)


def with_labels(name, bits, rng):
    """Each term has a price, since more always explain more. The masks differ in size, so each is scored alone."""
    explained = ExplainedVariance(*commonest_terms(name, bits), CPU)
    return lambda masks: np.array([explained(mask[None])[0] for mask in masks]) - 0.003 * masks.sum(axis=1)


def knapsack(kind, bits, rng):
    """An overweight load scores below every other."""
    weights, values = rng.integers(1, 101, (2, bits)).astype(np.float32)
    values = values if kind == "unrelated" else weights + values / 5
    return lambda masks: (
        np.where((over := masks @ weights - weights.sum() / 2) > 0, -over, masks @ values) / values.sum()
    )


def spins(kind, bits, rng):
    partners = (
        np.roll(np.arange(bits), 1)[None] if kind == "ring" else rng.permuted(np.tile(np.arange(bits), (2, 1)), axis=1)
    )
    bonds = (np.ones if kind == "ring" else rng.standard_normal)(partners.shape).astype(np.float32)
    return lambda masks: (
        (2 * sum((masks == masks[:, row]) @ own for row, own in zip(partners, bonds, strict=True)) - bonds.sum()) / bits
    )


# The second of each kind played no part in the design.
BIT_PROBLEMS = {
    mad: {"tr12": (100, 3000), "tr11": (300, 6000)},
    contrast: {"tr12": (100, 3000), "tr11": (300, 6000)},
    with_labels: {"tr12": (100, 200), "tr11": (150, 300)},
    knapsack: {"unrelated": (100, 1000, 5000), "related": (100, 2000, 20_000)},
    spins: {"ring": (100, 1000, 5000), "glass": (300, 3000, 20_000)},
}


def bit_line(problem, variant, bits, seeds):
    def curve(name, seed):
        fitness = problem(variant, bits, np.random.default_rng(seed))
        history = minimize(
            lambda masks: -fitness(masks),
            bits=bits,
            optimizer=name,
            evaluations=BIT_EVALUATIONS,
            population=40,
            seed=seed,
        ).history
        return -np.repeat(
            [row.best for row in history], np.diff([row.evaluations for row in history], append=BIT_EVALUATIONS + 1)
        )

    curves = [np.mean([curve(name, seed) for seed in range(seeds)], axis=0) for name in ("mayfly", "genetic", "pso")]
    behind = int((curves[0] < max(curves[1][-1], curves[2][-1]) - 1e-7).sum())
    share = f"{(40 + behind) / BIT_EVALUATIONS:.0%}" if behind < len(curves[0]) else "never"
    return f"{problem.__name__}, {variant}", f"{bits:,}", *(f"{each[-1]:.4f}" for each in curves), share


def _scales(x, power):
    return 10 ** np.linspace(0, power, x.shape[1])


def _levy(x):
    w = 1 + x / 4
    inner = (w - 1)[:, :-1] ** 2 * (1 + 10 * np.sin(np.pi * w[:, :-1] + 1) ** 2)
    return (
        np.sin(np.pi * w[:, 0]) ** 2 + inner.sum(axis=1) + (w[:, -1] - 1) ** 2 * (1 + np.sin(2 * np.pi * w[:, -1]) ** 2)
    )


def _ackley(x):
    waves = np.exp(np.cos(12 * np.pi * x).mean(axis=1))
    return 20 + np.e - 20 * np.exp(-1.2 * np.sqrt((x**2).mean(axis=1))) - waves


def _zakharov(x):
    line = x @ np.arange(1, x.shape[1] + 1) / 2
    return (x**2).sum(axis=1) + line**2 + line**4


# Each is least, at zero, at the origin. The last five played no part in the design.
FUNCTIONS = {
    "sphere": lambda x: (x**2).sum(axis=1),
    "ellipsoid": lambda x: x**2 @ _scales(x, 6),
    "Rosenbrock": lambda x: (100 * (x[:, 1:] - 2 * x[:, :-1] - x[:, :-1] ** 2) ** 2 + x[:, :-1] ** 2).sum(axis=1),
    "Rastrigin": lambda x: (x**2 + 10 - 10 * np.cos(2 * np.pi * x)).sum(axis=1),
    "Ackley": _ackley,
    "bent cigar": lambda x: x[:, 0] ** 2 + 1e6 * (x[:, 1:] ** 2).sum(axis=1),
    "Zakharov": _zakharov,
    "Schwefel 1.2": lambda x: (x.cumsum(axis=1) ** 2).sum(axis=1),
    "Griewank": lambda x: (
        1 + 3.6 * (x**2).sum(axis=1) - np.cos(120 * x / np.sqrt(np.arange(1, x.shape[1] + 1))).prod(axis=1)
    ),
    "Levy": _levy,
}


class Spent(Exception):
    pass


class Problem:
    """A shifted and rotated function on [-5, 5]. It keeps its best value, and ends a run when spent or solved."""

    def __init__(self, name, size, seed):
        self.function, self.bounds, self.budget = FUNCTIONS[name], [(-5, 5)] * size, EVALUATIONS_A_DIMENSION * size
        self.shift, self.turn = (
            np.random.default_rng(seed).uniform(-4, 4, size),
            ortho_group.rvs(size, random_state=seed),
        )
        self.left, self.best = self.budget, np.inf

    def __call__(self, points):
        values = self.function((points - self.shift) @ self.turn)
        self.best, self.left = min(self.best, values[: self.left].min()), self.left - len(values)
        if self.left <= 0 or self.best <= SOLVED:
            raise Spent
        return values


def ours(name):
    return lambda problem, seed: minimize(
        problem, problem.bounds, optimizer=name, evaluations=problem.budget, seed=seed
    )


def evolution(popsize):
    settings = {"popsize": popsize, "maxiter": 10**6, "tol": 0, "polish": False}
    return lambda problem, seed: differential_evolution(
        lambda x: problem(x[None])[0], problem.bounds, rng=seed, **settings
    )


def mealpy_pso(problem, seed):
    from mealpy import PSO, FloatVar

    task = {
        "obj_func": lambda x: float(problem(x[None])[0]),
        "bounds": FloatVar(*zip(*problem.bounds, strict=True)),
        "log_to": None,
    }
    PSO.OriginalPSO(epoch=problem.budget // 100).solve(task | {"minmax": "min"}, seed=seed)


def cma_es(problem, seed):
    """It restarts with twice the population whenever it stops."""
    import cma

    rng, flies = np.random.default_rng(seed), 4 + int(3 * np.log(len(problem.bounds)))
    while True:
        settings = {"seed": seed + flies, "popsize": flies, "bounds": [-5, 5], "verbose": -9}
        strategy = cma.CMAEvolutionStrategy(rng.uniform(-4, 4, len(problem.bounds)), 2.5, settings)
        while not strategy.stop():
            points = strategy.ask()
            strategy.tell(points, problem(np.array(points)).tolist())
        flies *= 2


METHODS = {
    "mayfly": ours("mayfly"),
    "IFOA": ours("ifoa"),
    "mealpy's PSO": mealpy_pso,
    "DE": evolution(15),
    "DE, 3": evolution(3),
    "CMA-ES": cma_es,
}


def solved(method, *problem):
    with suppress(Spent):
        METHODS[method](task := Problem(*problem), problem[-1])
    return max(task.best, SOLVED)


def reals(seeds, sizes):
    lines, tally = [], Counter()
    for place, name in enumerate(FUNCTIONS):
        for size in sizes:
            found = {
                method: np.median([solved(method, name, size, seed) for seed in range(seeds)]) for method in METHODS
            }
            found["DE"] = min(found["DE"], found.pop("DE, 3"))
            lines.append(
                [name, size, *(f"{value:.2g}" if value < 100 else f"{value:,.0f}" for value in found.values())]
            )
            for own in ("mayfly", "IFOA"):
                tally.update((own, place >= 5, rival, np.sign(found[rival] - found[own])) for rival in list(found)[2:])
    print_table(["", "Dimensions", *found], lines)
    rivals = list(found)[2:]
    records = (
        [
            f"{own}, {'confirmation' if late else 'development'}",
            *("-".join(str(tally[own, late, rival, sign]) for sign in (1, 0, -1)) for rival in rivals),
        ]
        for own in ("mayfly", "IFOA")
        for late in (False, True)
    )
    print_table(["Wins, ties and losses", *rivals], records)


def cpu_seconds(method, seed):
    began = time.process_time()
    solved(method, "Rastrigin", 30, seed)
    return time.process_time() - began


def rate():
    spent = {method: min(cpu_seconds(method, seed) for seed in range(3)) for method in list(METHODS)[:3]}
    lines = (
        [method, f"{30 * EVALUATIONS_A_DIMENSION / own:,.0f}", f"{max(spent.values()) / own:.1f}×"]
        for method, own in spent.items()
    )
    print_table(["Rastrigin, 30 dimensions", "Evaluations a CPU second", "Ratio"], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["bits", "reals", "rate"])
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--sizes", nargs="+", type=int, default=[10, 30, 50])
    options = parser.parse_args()
    if "bits" in options.studies:
        cases = (
            (problem, variant, bits)
            for problem, own in BIT_PROBLEMS.items()
            for variant in own
            for bits in own[variant]
        )
        header = ["", "Bits", "Mayfly", "Genetic", "Binary PSO", "Evaluations to match the better"]
        print_table(header, (bit_line(*case, options.seeds) for case in cases))
    if "reals" in options.studies:
        reals(options.seeds, options.sizes)
    if "rate" in options.studies:
        rate()


if __name__ == "__main__":
    main()
