"""What each rule of the default mayfly and IFOA gains: the same searches with it switched off. Prints a Markdown table.

python benchmarks/rules.py [bits] [mayfly] [ifoa] [ample] [opening] [--seeds 10]
"""

import argparse
from contextlib import nullcontext, suppress
from functools import partial
from unittest.mock import patch

import numpy as np
from figures import print_table
from optimizers import BIT_EVALUATIONS, FUNCTIONS, SOLVED, Problem, Spent, contrast, knapsack, mad, spins
from scipy.stats import mannwhitneyu

from swarmtext import minimize
from swarmtext.engine.optimizers import ifoa, mayfly, real_mayfly, scent
from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.optimizers.paper_mayfly import PaperMayfly
from swarmtext.engine.optimizers.real_mayfly import RealMayfly
from swarmtext.engine.optimizers.scent import Scent

SIGNIFICANCE = 0.05


def then(kind, name, change):
    """A patch: each call of the method is followed by `change`, which is given the object and the arguments."""
    method = getattr(kind, name)

    def changed(self, *arguments):
        result = method(self, *arguments)
        change(self, *arguments)
        return result

    return patch.object(kind, name, changed)


def resetting(kind, name, **values):
    """A patch: each call of the method ends by setting these attributes. Each value is a function of the object."""
    return then(kind, name, lambda self, *_: vars(self).update({key: value(self) for key, value in values.items()}))


def random_flight(swarm):
    return swarm.draws.integers(swarm.dimensions, size=swarm.population * int(3 * swarm.size + 1))


def independent_draws(swarm, odds, count):
    return swarm.draws.choice(len(odds), count, p=odds / odds.sum())


def always_replaced(swarm, scores):
    swarm.males, swarm.scores = swarm.young, scores


BIT_RULES = {
    "All (off: the paper's mayfly)": patch.object(mayfly, "Mayfly", PaperMayfly),
    "The dance's size is learnt (off: 1% of the bits)": patch.multiple(mayfly, SIZE_RATE=0, RESTING_RATE=0),
    "With no gain, it returns to three bits": patch.object(mayfly, "RESTING_RATE", 0),
    "The swarm's velocity": resetting(Mayfly, "_learn", velocity=lambda swarm: 0 * swarm.velocity),
    "The velocity fades": patch.object(mayfly, "FORGETTING", 0),
    "Evenly spaced draws": patch.object(Mayfly, "_drawn", independent_draws),
    "Females try every bit in turn": resetting(Mayfly, "tell", untried=random_flight),
    "Mating": patch.object(Mayfly, "_mate", lambda *_: None),
    "Broods of the better half, and so on": patch.object(mayfly, "BROODS", 1),
    "The losing move": patch.object(mayfly, "RESTLESS", np.inf),
}
MAYFLY_RULES = {
    "The pull to the best tenth (off: to the best)": resetting(
        RealMayfly, "prepare", counts=lambda own: own.counts * [[0], [1], [1]]
    ),
    "The step along a line between flies": resetting(
        RealMayfly, "prepare", counts=lambda own: own.counts * [[1], [0], [0]]
    ),
    "Females are the places left (off: no females)": resetting(RealMayfly, "tell", females=lambda swarm: swarm.males),
    "Mixing by dimension": resetting(RealMayfly, "tell", mixing=lambda swarm: 2),
    "A worse young is dropped": then(RealMayfly, "tell", always_replaced),
    "Learnt strengths": patch.object(real_mayfly, "LEARNING_RATE", 0),
}
ESCAPE_RULES = {
    "The weak swarm (off: all flies are strong)": patch.object(ifoa, "_WEAK_SHARE", 0),
    "Scattering again": resetting(Scent, "learn", is_cold=lambda own: False),
}
IFOA_RULES = {
    "All after twelve generations (off: eq. 4)": patch.object(ifoa, "OPENING", np.inf),
    "A learnt radius": resetting(Scent, "learn", _radius=lambda own: np.pi / 8),
    "A learnt shape": patch.object(scent, "_MOST_SHAPED", 0),
} | ESCAPE_RULES
OPENING_RULES = {"Our radii in eq. 4 (off: the paper's)": patch.object(ifoa, "DEFAULT_RADII", ifoa.PAPER_RADII)}

BIT_PROBLEMS = [
    (mad, "tr12", 100),
    (mad, "tr12", 1000),
    (contrast, "tr12", 100),
    (contrast, "tr12", 1000),
    (knapsack, "unrelated", 100),
    (knapsack, "unrelated", 1000),
    (knapsack, "related", 2000),
    (spins, "ring", 100),
    (spins, "ring", 5000),
    (spins, "glass", 300),
    (spins, "glass", 3000),
]
# Unrotated too, since a move along one dimension can only be expected to help there.
REAL_PROBLEMS = [(name, *shape) for name in FUNCTIONS for shape in ((10, True), (30, True), (10, False))]
SMALL_PROBLEMS = [(name, 3, is_rotated) for name in FUNCTIONS for is_rotated in (True, False)]
SHORT_PROBLEMS = [(name, 3, True) for name in FUNCTIONS]


def on_bits(problem, variant, bits, seed):
    """The first generation's least value, and the last's."""
    fitness = problem(variant, bits, np.random.default_rng(seed))
    found = minimize(lambda masks: -fitness(masks), bits=bits, evaluations=BIT_EVALUATIONS, population=40, seed=seed)
    return found.history[0].best, found.fun


def on_reals(name, size, is_rotated, seed, evaluations=None, **options):
    problem = Problem(name, size, seed)
    problem.left = evaluations or problem.budget
    if not is_rotated:
        problem.turn = np.eye(size)
    with suppress(Spent):
        minimize(problem, problem.bounds, evaluations=problem.left, seed=seed, **options)
    return (max(problem.best, SOLVED),)


def climb_lost(ruled, free):
    """As a share of the way from the first generation's best score to the last."""
    (first, last), other = ruled.mean(axis=1).T, free.mean(axis=1)[:, -1]
    return f"{np.mean((other - last) / (first - last)):.1%}"


def error_factor(ruled, free):
    factor = np.exp(np.log(np.median(free, axis=1) / np.median(ruled, axis=1)).mean())
    return f"{factor:.2f}×" if factor < 100 else f"{factor:,.0f}×"


STUDIES = {
    "bits": ("Mayfly, bits", BIT_RULES, BIT_PROBLEMS, on_bits, climb_lost),
    "mayfly": (
        "Mayfly, real numbers",
        MAYFLY_RULES,
        REAL_PROBLEMS,
        partial(on_reals, optimizer="mayfly"),
        error_factor,
    ),
    "ifoa": ("IFOA", IFOA_RULES, REAL_PROBLEMS, partial(on_reals, optimizer="ifoa"), error_factor),
    "ample": (
        "IFOA, ample budget",
        ESCAPE_RULES,
        SMALL_PROBLEMS,
        partial(on_reals, optimizer="ifoa", evaluations=10_000),
        error_factor,
    ),
    "opening": (
        "IFOA, short search",
        OPENING_RULES,
        SHORT_PROBLEMS,
        partial(on_reals, optimizer="ifoa", population=8, evaluations=8 * ifoa.OPENING),
        error_factor,
    ),
}


def lines(study, seeds):
    title, rules, problems, run, loss = STUDIES[study]

    def results(switch):
        """Shape (problems, seeds, values). The last value is the result."""
        with switch:
            return np.array([[run(*problem, seed) for seed in range(seeds)] for problem in problems])

    ruled = results(nullcontext())
    for name, switch in rules.items():
        free = results(switch)
        samples = list(zip(ruled[..., -1], free[..., -1], strict=True))
        helps, hurts = (
            sum(mannwhitneyu(*pair, alternative=side).pvalue < SIGNIFICANCE / 2 for pair in samples)
            for side in ("less", "greater")
        )
        yield (
            title if name == next(iter(rules)) else "",
            name,
            loss(ruled, free),
            f"{helps} and {hurts} of {len(problems)}",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=list(STUDIES))
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    header = ["", "Rule", "Loss without it", "Helps and hurts"]
    print_table(header, (line for study in options.studies for line in lines(study, options.seeds)))


if __name__ == "__main__":
    main()
