"""The binary mayfly algorithm of Gao, Zhou, Wang, Shao and Zhang, with the whole population moved as arrays.

Equation numbers are that paper's. Its formulas were lost from our copy: the velocities (eqs. 5 to 8) follow its source,
Zervoudakis and Tsafarakis (2020), and the positions (eqs. 9 to 11) are reconstructed from its prose.

An iteration is one batch: the flies after their move, then the young that they bred before it. Per-bit state stays on
the device. Per-fly state stays on the host, where it costs a GPU no launches.
"""

import math

import numpy as np

from swarmtext.backends.mayfly_steps import accelerated, crossed, flipped, moved
from swarmtext.engine.optimizers.base import Array, Optimizer

INERTIA = 0.8  # g
PULL_STEP = 0.5  # the unit of a1, a2 and a3
VISIBILITY = math.exp(-2.0)  # exp(-beta r^2) with beta 2: two bits that differ are at r = 1, and equal ones don't pull
DANCE, DANCE_DAMPING = 5.0, 0.8
FLIGHT, FLIGHT_DAMPING = 1.0, 0.99
TOP_SPEED = 4.0
MUTATION_RATE = 0.05  # of young, in the paper's segment mutation


class PaperMayfly(Optimizer):
    """The first half of the population is male."""

    binary = True

    def prepare(self) -> None:
        xp = self.xp
        self.couples = (self.population + 1) // 2
        self.population = 2 * self.couples
        self.dance, self.flight, self.masks = DANCE, FLIGHT, self.first_population()
        self.batch, self.bits = self.masks, xp.arange(self.dimensions, dtype=xp.int32)
        self.velocities = xp.zeros(self.masks.shape, dtype=xp.float32)
        self.own_best, self.own_best_scores = self.masks[: self.couples], np.full(self.couples, -math.inf)
        self.best, self.best_score = self.masks[0], -math.inf
        self.scores: Array = None
        self.draws = np.random.default_rng([self.seed, 1])

    def ask(self) -> Array:
        if self.scores is not None:
            self.batch = self.xp.concatenate([self._fly(), self._breed()])
        return self.batch

    def tell(self, scores: Array) -> None:
        xp, flies, couples, scores = self.xp, self.population, self.couples, np.array(scores.tolist())
        if scores.max() > self.best_score:
            self.best, self.best_score = self.batch[int(scores.argmax())].copy(), scores.max()

        # The young are assigned at random to the sexes, and each sex keeps its best, in order of rank.
        young = flies + self.draws.permutation(len(scores) - flies)
        sexes = np.hstack([np.arange(flies).reshape(2, -1), young.reshape(2, -1)])
        kept = np.take_along_axis(sexes, np.argsort(-scores[sexes], kind="stable")[:, :couples], axis=1).ravel()
        self.masks, self.scores = self.batch[xp.asarray(kept)], scores[kept]

        # A young fly starts at rest, and its mask is its best.
        self.grown = kept < flies
        earlier = np.where(self.grown, kept, 0)
        self.velocities = self.velocities[xp.asarray(earlier)]
        males, records = earlier[:couples], self.own_best_scores[earlier[:couples]]
        remembers = self.grown[:couples] & (records >= self.scores[:couples])
        bests = xp.asarray(np.where(remembers, males, couples + np.arange(couples)))
        self.own_best = xp.concatenate([self.own_best, self.masks[:couples]])[bests]
        self.own_best_scores = np.where(remembers, records, self.scores[:couples])

    def _fly(self) -> Array:
        """A male's guide is the swarm's best mask. A female's is the male of her rank, and she has no best of her own.

        The best male dances instead, and a female who is no worse than her male flies at random.
        """
        xp, couples = self.xp, self.couples
        wanders = np.concatenate([np.arange(couples) == 0, self.scores[couples:] >= self.scores[:couples]])
        factors = (
            INERTIA * self.grown,
            VISIBILITY * PULL_STEP * ~wanders,
            wanders * np.repeat([self.dance, self.flight], couples),
        )
        inertia, pull, reach = xp.asarray(np.array(factors, np.float32)[:, :, None])
        self.dance *= DANCE_DAMPING
        self.flight *= FLIGHT_DAMPING
        males, females = self.masks[:couples], self.masks[couples:]
        own_best = xp.concatenate([self.own_best, females])
        guides = xp.concatenate([xp.broadcast_to(self.best, males.shape), males])
        signed = (masks.view(xp.int8) for masks in (self.masks, own_best, guides))
        steps, movers = xp.zeros(self.masks.shape, xp.float32), xp.asarray(np.flatnonzero(wanders))
        steps[movers] = 2 * self.rng.random((len(movers), self.dimensions), dtype=xp.float32) - 1
        self.velocities = self.fused(accelerated)(self.velocities, inertia, *signed, pull, steps, reach)
        xp.clip(self.velocities, -TOP_SPEED, TOP_SPEED, out=self.velocities)
        # Eqs. 9 to 11: a bit takes its velocity's sign with probability |tanh(v / 2)|.
        chances = xp.tanh(self.velocities / 2)
        return self.fused(moved)(self.masks, chances, self.rng.random(self.masks.shape, dtype=xp.float32))

    def _breed(self) -> Array:
        """Each couple's two young: first those that take after the male, then the others."""
        parents = self.masks.reshape(2, self.couples, -1)
        young = self.fused(crossed)(parents, parents[::-1], self.bits, *self._segments(np.ones(self.couples, bool)))
        young = young.reshape(self.masks.shape)
        mutants = self.draws.random(self.population) < MUTATION_RATE
        return self.fused(flipped)(young, self.bits, *self._segments(mutants))

    def _segments(self, wanted: np.ndarray) -> Array:
        """The first and the last bit of a random segment for each, or of an empty one."""
        ends = np.sort(self.draws.integers(self.dimensions, size=(2, len(wanted))), axis=0)
        return self.xp.asarray(np.where(wanted, ends, -1).astype(np.int32)[:, :, None])
