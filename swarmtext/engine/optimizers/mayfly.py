"""The binary mayfly algorithm of Gao, Zhou, Wang, Shao and Zhang, with the whole population moved as arrays.

Equation numbers are that paper's. Its formulas were lost from our copy: the velocities (eqs. 5 to 8) follow its source,
Zervoudakis and Tsafarakis (2020), and the positions (eqs. 9 to 11) are reconstructed from its prose.

An iteration is one batch: the flies after their move, then the young that they bred before it.
"""

import math
from types import ModuleType

from swarmtext.engine.optimizers.base import Array, Optimizer

INERTIA = 0.8  # g
PULL_STEP = 0.5
OWN_PULL = 2  # a1, in steps
SOCIAL_PULL = 3  # a2 and a3, in steps
VISIBILITY = math.exp(-2.0)  # exp(-beta r^2) with beta 2: two bits that differ are at r = 1, and equal ones don't pull
DANCE, DANCE_DAMPING = 5.0, 0.8
FLIGHT, FLIGHT_DAMPING = 1.0, 0.99
TOP_SPEED = 4.0
MUTATION_RATE = 0.05  # of young, in the paper's segment mutation

# Outside the paper preset. The paper's dance and flight redraw up to half of a mask, which undoes a good start.
GENTLE_WANDER = 0.05
STRONG_PULL = 4.0
BIT_MUTATION_RATE = 0.01

WINDOWS = 2**14  # the places at which a fly's random numbers may start


def pulls(xp: ModuleType, masks: Array, own_best: Array, best: Array) -> Array:
    """Eqs. 5 and 6: a male is drawn to his own best mask and to the swarm's. Eq. 8: a female to the male of her rank.

    The result counts in steps of `PULL_STEP`, so that it takes a byte for each bit.
    """
    (males, females), own_best, best = (
        masks.view(xp.int8).reshape(2, -1, masks.shape[1]),
        own_best.view(xp.int8),
        best.view(xp.int8),
    )
    return xp.concatenate(
        [OWN_PULL * (own_best - males) + SOCIAL_PULL * (best - males), SOCIAL_PULL * (males - females)]
    )


def speed_bars(xp: ModuleType, uniform: Array) -> Array:
    """Eqs. 9 to 11: a speed v passes such a bar with probability |tanh(v / 2)|."""
    return 2 * xp.arctanh(uniform)


def moved(masks: Array, velocities: Array, bars: Array) -> Array:
    """A bit whose speed passes its bar takes the sign of its velocity."""
    return (masks | (velocities > bars)) & (velocities >= -bars)


def segments(xp: ModuleType, ends: Array, dimensions: int) -> Array:
    """For each pair of positions, a mask of the bits from one to the other, both included."""
    bits, ends = xp.arange(dimensions, dtype=xp.int32), ends.astype(xp.int32)
    return (bits >= ends.min(axis=1)[:, None]) & (bits <= ends.max(axis=1)[:, None])


def crossed(xp: ModuleType, males: Array, females: Array, swapped: Array) -> Array:
    """Each couple's two young: first those that take after the male, then the others."""
    changes = (males ^ females) & swapped
    return xp.concatenate([males ^ changes, females ^ changes])


def size_held(xp: ModuleType, before: Array, after: Array, uniform: Array) -> Array:
    """Accepts as many new bits as lost ones, so that each mask keeps its size.

    Those of the commoner kind are accepted at even intervals, from a start that the mask's `uniform` sets.
    """
    flies, dimensions = before.shape
    changed = xp.stack([after > before, after < before], axis=1)
    places = xp.flatnonzero(changed)
    firsts = xp.searchsorted(places, dimensions * xp.arange(2 * flies + 1))
    counts = firsts[1:] - firsts[:-1]
    swaps = xp.repeat(counts.reshape(flies, 2).min(axis=1), 2)
    shifts = (xp.repeat(uniform, 2) * counts).astype(xp.int64) - firsts[:-1] * swaps
    kinds = places // dimensions
    accepted = swaps[kinds]
    changed.reshape(-1)[places] = (xp.arange(len(places)) * accepted + shifts[kinds]) % counts[kinds] < accepted
    return before ^ (changed[:, 0] | changed[:, 1])


class Mayfly(Optimizer):
    """The first half of the population is male. Outside the paper preset, masks given as a `start` keep their size."""

    binary = True

    def prepare(self) -> None:
        self.couples = (self.population + 1) // 2
        self.population = 2 * self.couples
        self.holds_size = self.start is not None and not self.paper
        self.dance, self.flight = (DANCE, FLIGHT) if self.paper else (GENTLE_WANDER, GENTLE_WANDER)
        self.pull = 1.0 if self.paper else STRONG_PULL
        self.masks = self.first_population()
        if self.holds_size:
            start = self.xp.asarray(self.start, dtype=bool)
            self.masks = start[self.xp.arange(self.population) % len(start)]
        self.velocities = self.xp.zeros(self.masks.shape, dtype=self.xp.float32)
        self.own_best = self.masks[: self.couples].copy()  # only males are drawn to theirs
        self.own_best_scores = self.xp.full(self.couples, -math.inf)
        self.best, self.best_score = self.masks[0], self.xp.asarray(-math.inf)
        uniform = self.rng.random((3, self.dimensions + WINDOWS), dtype=self.xp.float32)
        self.steps, self.bars = 2 * uniform[0] - 1, speed_bars(self.xp, uniform[1])
        self.mutations = uniform[2] < max(BIT_MUTATION_RATE, 1 / self.dimensions)
        self.scores: Array = None
        self.batch = self.masks

    def ask(self) -> Array:
        if self.scores is not None:
            self.batch = self.xp.concatenate([self._fly(), self._breed()])
            if self.holds_size:
                before = self.xp.concatenate([self.masks, self.masks])
                self.batch = size_held(self.xp, before, self.batch, self.rng.random(len(before)))
        return self.batch

    def tell(self, scores: Array) -> None:
        xp, flies, couples = self.xp, self.population, self.couples
        leader = scores.argmax()
        self.best = xp.where(scores[leader] > self.best_score, self.batch[leader], self.best)
        self.best_score = xp.maximum(scores[leader], self.best_score)

        # The young are dealt at random to the sexes, and each sex keeps its best, in order of rank.
        sexes = xp.arange(flies).reshape(2, -1)
        if len(scores) > flies:
            dealt = xp.argsort(self.rng.random(flies))  # CuPy's Generator has no permutation
            sexes = xp.concatenate([sexes, flies + dealt.reshape(2, -1)], axis=1)
        ranks = xp.argsort(-scores[sexes], axis=1, kind="stable")[:, :couples]
        kept = xp.take_along_axis(sexes, ranks, axis=1).ravel()
        self.masks, self.scores = self.batch[kept], scores[kept]

        # A young fly starts at rest, and its mask is its best.
        grown = kept < flies
        parents = kept * grown
        self.velocities = self.velocities[parents]
        self.inertia = (INERTIA * grown).astype(xp.float32)[:, None]
        males, earlier = self.masks[:couples], self.own_best_scores[parents[:couples]]
        remembers = grown[:couples] & (earlier >= self.scores[:couples])
        self.own_best = males ^ ((males ^ self.own_best[parents[:couples]]) & remembers[:, None])
        self.own_best_scores = xp.where(remembers, earlier, self.scores[:couples])

    def _fly(self) -> Array:
        xp, couples, velocities = self.xp, self.couples, self.velocities
        # Eq. 7, the best male's dance, and eq. 8's second case, the flight of a female who is no worse than her male.
        wanders = xp.concatenate([xp.arange(couples) == 0, self.scores[couples:] >= self.scores[:couples]])
        reach = wanders * xp.where(xp.arange(self.population) < couples, self.dance, self.flight)
        strength = ~wanders * (self.pull * VISIBILITY * PULL_STEP)
        velocities *= self.inertia
        velocities += strength.astype(xp.float32)[:, None] * pulls(xp, self.masks, self.own_best, self.best)
        steps = self._dealt(self.steps)
        steps *= reach.astype(xp.float32)[:, None]
        velocities += steps
        xp.clip(velocities, -TOP_SPEED, TOP_SPEED, out=velocities)
        self.dance *= DANCE_DAMPING
        self.flight *= FLIGHT_DAMPING
        return moved(self.masks, velocities, self._dealt(self.bars))

    def _breed(self) -> Array:
        young = crossed(self.xp, self.masks[: self.couples], self.masks[self.couples :], self._segments(self.couples))
        if self.paper:
            mutants = self.rng.random((self.population, 1)) < MUTATION_RATE
            return young ^ (mutants & self._segments(self.population))
        # A long flipped segment wrecks a sparse mask, so flip scattered bits instead.
        return young ^ self._dealt(self.mutations)

    def _segments(self, count: int) -> Array:
        return segments(self.xp, self.rng.integers(0, self.dimensions, size=(count, 2)), self.dimensions)

    def _dealt(self, draws: Array) -> Array:
        """A new window on the draws for each fly. Drawing anew for every bit took longer than the rest of a move."""
        windows = self.xp.lib.stride_tricks.as_strided(draws, (WINDOWS, self.dimensions), 2 * draws.strides)
        return windows[self.rng.integers(0, WINDOWS, size=self.population)]
