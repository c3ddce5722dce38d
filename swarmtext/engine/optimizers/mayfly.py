"""The binary mayfly algorithm of Gao, Zhou, Wang, Shao and Zhang, with the whole population moved as arrays.

Equation numbers are that paper's. Its formulas were lost from our copy: the velocities (eqs. 5 to 8) follow its source,
Zervoudakis and Tsafarakis (2020), and the positions (eqs. 9 to 11) are reconstructed from its prose.

An iteration is one batch: the flies after their move, then the young that they bred before it. Per-bit state stays on
the device. Per-fly state stays on the host, where it costs a GPU no launches.
"""

import math
from types import ModuleType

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

# Outside the paper preset. The paper's dance and flight redraw up to half of a mask, which undoes a good start.
GENTLE_WANDER = 0.05
STRONG_PULL = 4.0
BIT_MUTATION_RATE = 0.01

WINDOWS = 2**14  # the places at which a fly's random numbers may start


def speed_thresholds(uniform: np.ndarray) -> np.ndarray:
    """Eqs. 9 to 11: a speed v passes such a threshold with probability |tanh(v / 2)|."""
    return 2 * np.arctanh(uniform)


def hold_size(xp: ModuleType, before: Array, after: Array, phases: Array) -> None:
    """Undoes changes in `after`, shape (batches, *before.shape), until each mask gains as many bits as it loses.

    Of the commoner kind of change, evenly spaced ones are kept, starting at an offset from `phases`.
    """
    bits, dimensions = after.reshape(-1), before.shape[1]
    places = xp.flatnonzero(after != before)
    is_gain, owners = bits[places], places // dimensions
    gains_before = xp.concatenate([xp.zeros(1, xp.int64), xp.cumsum(is_gain)])
    firsts = xp.searchsorted(places, xp.arange(0, len(bits) + 1, dimensions))
    gains = xp.diff(gains_before[firsts])
    losses = xp.diff(firsts) - gains
    turns = xp.where(is_gain, gains_before[:-1], xp.arange(len(places)) - gains_before[:-1])
    swaps, rivals = xp.minimum(gains, losses)[owners], xp.where(is_gain, gains[owners], losses[owners])
    bits[places] = is_gain ^ ((turns * swaps + phases[owners]) % rivals >= swaps)


class Mayfly(Optimizer):
    """The first half of the population is male. Outside the paper preset, masks given as a `start` keep their size."""

    binary = True

    def prepare(self) -> None:
        xp = self.xp
        self.couples = (self.population + 1) // 2
        self.population = 2 * self.couples
        self.holds_size = self.start is not None and not self.paper
        self.dance, self.flight = (DANCE, FLIGHT) if self.paper else (GENTLE_WANDER, GENTLE_WANDER)
        self.pull = VISIBILITY * PULL_STEP * (1.0 if self.paper else STRONG_PULL)
        if self.holds_size:
            start = xp.asarray(self.start, dtype=bool)
            self.masks = start[xp.arange(self.population) % len(start)]
        else:
            self.masks = self.first_population()
        self.batch, self.bits = self.masks, xp.arange(self.dimensions, dtype=xp.int32)
        self.velocities = xp.zeros(self.masks.shape, dtype=xp.float32)
        self.own_best, self.own_best_scores = self.masks[: self.couples], np.full(self.couples, -math.inf)
        self.best, self.best_score = self.masks[0], -math.inf
        self.scores: Array = None

        self.draws = np.random.default_rng([self.seed, 1])
        uniform = self.draws.random((3, self.dimensions + WINDOWS), np.float32)
        self.steps, self.thresholds = self._windows(2 * uniform[0] - 1), self._windows(speed_thresholds(uniform[1]))
        self.mutations = self._windows(uniform[2] < max(BIT_MUTATION_RATE, 1 / self.dimensions))

    def ask(self) -> Array:
        if self.scores is not None:
            batches = self.xp.stack([self._fly(), self._breed()])
            if self.holds_size:
                hold_size(self.xp, self.masks, batches, self._integers(2**40, 2 * self.population))
            self.batch = batches.reshape(-1, self.dimensions)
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
        factors = INERTIA * self.grown, self.pull * ~wanders, wanders * np.repeat([self.dance, self.flight], couples)
        inertia, pull, reach = xp.asarray(np.array(factors, np.float32)[:, :, None])
        self.dance *= DANCE_DAMPING
        self.flight *= FLIGHT_DAMPING
        males, females = self.masks[:couples], self.masks[couples:]
        own_best = xp.concatenate([self.own_best, females])
        guides = xp.concatenate([xp.broadcast_to(self.best, males.shape), males])
        signed = (masks.view(xp.int8) for masks in (self.masks, own_best, guides))
        self.velocities = self.fused(accelerated)(
            self.velocities, inertia, *signed, pull, self._random_rows(self.steps), reach
        )
        xp.clip(self.velocities, -TOP_SPEED, TOP_SPEED, out=self.velocities)
        return self.fused(moved)(self.masks, self.velocities, self._random_rows(self.thresholds))

    def _breed(self) -> Array:
        """Each couple's two young: first those that take after the male, then the others."""
        parents = self.masks.reshape(2, self.couples, -1)
        young = self.fused(crossed)(parents, parents[::-1], self.bits, *self._segments(np.ones(self.couples, bool)))
        young = young.reshape(self.masks.shape)
        if self.paper:
            mutants = self.draws.random(self.population) < MUTATION_RATE
            return self.fused(flipped)(young, self.bits, *self._segments(mutants))
        return young ^ self._random_rows(self.mutations)  # a long flipped segment wrecks a sparse mask

    def _segments(self, wanted: np.ndarray) -> Array:
        """The first and the last bit of a random segment for each, or of an empty one."""
        ends = np.sort(self.draws.integers(self.dimensions, size=(2, len(wanted))), axis=0)
        return self.xp.asarray(np.where(wanted, ends, -1).astype(np.int32)[:, :, None])

    def _windows(self, draws: np.ndarray) -> Array:
        """Overlapping rows of one list of draws. Drawing anew for every bit took longer than the rest of a move."""
        shape, strides = (WINDOWS, self.dimensions), 2 * draws.strides
        return self.xp.lib.stride_tricks.as_strided(self.xp.asarray(draws), shape, strides)

    def _random_rows(self, windows: Array) -> Array:
        return windows[self._integers(WINDOWS, self.population)]

    def _integers(self, end: int, count: int) -> Array:
        return self.xp.asarray(self.draws.integers(end, size=count))
