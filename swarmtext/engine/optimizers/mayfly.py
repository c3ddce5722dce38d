"""The binary mayfly algorithm of Gao, Zhou, Wang, Shao and Zhang, with the whole population moved as arrays.

Equation numbers are that paper's. Its formulas were lost from our copy: the velocities (eqs. 5 to 8) follow its source,
Zervoudakis and Tsafarakis (2020), and the positions (eqs. 9 to 11) are reconstructed from its prose.

An iteration is one batch: the flies after their move, then the young that they bred before it.
"""

import math
from types import ModuleType

from swarmtext.engine.optimizers.base import Array, Optimizer

INERTIA = 0.8  # g
OWN_PULL = 1.0  # a1
SOCIAL_PULL = 1.5  # a2 and a3
VISIBILITY = math.exp(-2.0)  # exp(-beta r^2) with beta 2: two bits that differ are at r = 1, and equal ones don't pull
DANCE, DANCE_DAMPING = 5.0, 0.8
FLIGHT, FLIGHT_DAMPING = 1.0, 0.99
TOP_SPEED = 4.0
MUTATION_RATE = 0.05  # of young, in the paper's segment mutation

# Outside the paper preset. The paper's dance and flight redraw up to half of a mask, which undoes a good start.
GENTLE_WANDER = 0.05
STRONG_PULL = 4.0
BIT_MUTATION_RATE = 0.01


def male_velocities(velocities: Array, males: Array, own_best: Array, best: Array, pull: float = 1.0) -> Array:
    """Eqs. 5 and 6: a male is drawn to his own best mask and to the swarm's."""
    males = males.astype("float32")
    return INERTIA * velocities + pull * VISIBILITY * (OWN_PULL * (own_best - males) + SOCIAL_PULL * (best - males))


def female_velocities(velocities: Array, females: Array, males: Array, pull: float = 1.0) -> Array:
    """Eq. 8, first case: a female is drawn to the male of her rank."""
    return INERTIA * velocities + pull * VISIBILITY * SOCIAL_PULL * (males - females.astype("float32"))


def wandering_velocities(velocities: Array, reach: Array, uniform: Array) -> Array:
    """Eq. 7, the best male's dance, and eq. 8's second case, a female's flight. `uniform` is in [0, 1]."""
    return INERTIA * velocities + reach * (2 * uniform - 1)


def moved(xp: ModuleType, masks: Array, velocities: Array, uniform: Array) -> Array:
    """Eqs. 9 to 11: with probability |tanh(v / 2)| a bit takes the sign of its velocity."""
    return xp.where(uniform < xp.abs(xp.tanh(velocities / 2)), velocities > 0, masks)


def segments(xp: ModuleType, ends: Array, dimensions: int) -> Array:
    """For each pair of positions, a mask of the bits from one to the other, both included."""
    bits = xp.arange(dimensions)
    return (bits >= ends.min(axis=1)[:, None]) & (bits <= ends.max(axis=1)[:, None])


def crossed(xp: ModuleType, males: Array, females: Array, swapped: Array) -> Array:
    """Each couple's two young: first those that take after the male, then the others."""
    return xp.concatenate([xp.where(swapped, females, males), xp.where(swapped, males, females)])


def size_held(xp: ModuleType, before: Array, after: Array, order: Array) -> Array:
    """Accepts as many new bits as lost ones, the first in `order`, so that each mask keeps its size."""
    gained, lost = (after & ~before)[:, order], (before & ~after)[:, order]
    gains, losses = xp.cumsum(gained, axis=1, dtype=xp.int32), xp.cumsum(lost, axis=1, dtype=xp.int32)
    swaps = xp.minimum(gains[:, -1:], losses[:, -1:])
    flips = (gained & (gains <= swaps)) | (lost & (losses <= swaps))
    return before ^ flips[:, xp.argsort(order)]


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
        self.own_best = self.masks.copy()
        self.own_best_scores = self.xp.full(self.population, -math.inf)
        self.best, self.best_score = self.masks[0], self.xp.asarray(-math.inf)
        self.scores: Array = None
        self.batch = self.masks

    def ask(self) -> Array:
        if self.scores is not None:
            self.batch = self.xp.concatenate([self._fly(), self._breed()])
        return self.batch

    def tell(self, scores: Array) -> None:
        xp, flies = self.xp, self.population
        leader = scores.argmax()
        self.best = xp.where(scores[leader] > self.best_score, self.batch[leader], self.best)
        self.best_score = xp.maximum(scores[leader], self.best_score)

        young = self.batch[flies:]
        improved = scores[:flies] > self.own_best_scores
        own_best = xp.concatenate([xp.where(improved[:, None], self.batch[:flies], self.own_best), young])
        own_best_scores = xp.concatenate([xp.maximum(scores[:flies], self.own_best_scores), scores[flies:]])
        velocities = xp.concatenate([self.velocities, xp.zeros(young.shape, dtype=xp.float32)])

        # The young are dealt at random to the sexes, and each sex keeps its best, in order of rank.
        sexes = xp.arange(flies).reshape(2, -1)
        if len(young):
            sexes = xp.concatenate([sexes, flies + self._shuffled(flies).reshape(2, -1)], axis=1)
        ranks = xp.argsort(-scores[sexes], axis=1, kind="stable")[:, : self.couples]
        kept = xp.take_along_axis(sexes, ranks, axis=1).ravel()
        self.masks, self.scores, self.velocities = self.batch[kept], scores[kept], velocities[kept]
        self.own_best, self.own_best_scores = own_best[kept], own_best_scores[kept]

    def _fly(self) -> Array:
        xp, couples = self.xp, self.couples
        males, females = self.masks[:couples], self.masks[couples:]
        drawn = xp.concatenate(
            [
                male_velocities(self.velocities[:couples], males, self.own_best[:couples], self.best, self.pull),
                female_velocities(self.velocities[couples:], females, males, self.pull),
            ]
        )
        wanders = xp.concatenate([xp.arange(couples) == 0, self.scores[couples:] >= self.scores[:couples]])
        reach = xp.where(xp.arange(self.population) < couples, self.dance, self.flight).astype(xp.float32)
        wandering = wandering_velocities(self.velocities, reach[:, None], self._uniform())
        self.velocities = xp.clip(xp.where(wanders[:, None], wandering, drawn), -TOP_SPEED, TOP_SPEED)
        self.dance *= DANCE_DAMPING
        self.flight *= FLIGHT_DAMPING
        return self._changed(moved(xp, self.masks, self.velocities, self._uniform()))

    def _breed(self) -> Array:
        young = crossed(self.xp, self.masks[: self.couples], self.masks[self.couples :], self._segments(self.couples))
        if self.paper:
            mutants = self.rng.random((self.population, 1)) < MUTATION_RATE
            return young ^ (mutants & self._segments(self.population))
        # A long flipped segment wrecks a sparse mask, so flip scattered bits instead.
        return self._changed(young ^ (self._uniform() < max(BIT_MUTATION_RATE, 1 / self.dimensions)))

    def _changed(self, masks: Array) -> Array:
        return size_held(self.xp, self.masks, masks, self._shuffled(self.dimensions)) if self.holds_size else masks

    def _segments(self, count: int) -> Array:
        return segments(self.xp, self.rng.integers(0, self.dimensions, size=(count, 2)), self.dimensions)

    def _shuffled(self, count: int) -> Array:
        return self.xp.argsort(self.rng.random(count))  # CuPy's Generator has no permutation

    def _uniform(self) -> Array:
        return self.rng.random(self.masks.shape, dtype=self.xp.float32)
