"""The mayfly algorithm on real numbers (Zervoudakis and Tsafarakis 2020), with the steps of differential evolution.

The males are the best places so far, and the females those that they have left. A male is pulled towards one of the
best, and along the line from any fly to another male, so his steps take the swarm's own scale and shape. The strengths
are drawn around those that have lately gained (Zhang and Sanderson 2009).
"""

import math

from swarmtext.engine.optimizers.base import Array, Optimizer

BEST_SHARE = 0.1  # of the males, that pull the others
LEARNING_RATE, SPREAD = 0.1, 0.1


class RealMayfly(Optimizer):
    def prepare(self) -> None:
        self.young = self.males = self.females = self.first_population()
        self.scores: Array = None
        self.pull, self.mixing = 0.5, 0.8
        self.counts = self.xp.asarray(
            [[max(2, BEST_SHARE * self.population)], [self.population], [2 * self.population]]
        )

    def ask(self) -> Array:
        if self.scores is None:
            return self.young
        xp, males, draws = self.xp, self.males, self.rng.random((5, self.population))
        guides, others, mates = (draws[:3] * self.counts).astype(int)
        self.pulls = xp.minimum(abs(self.pull + SPREAD * xp.tan(math.pi * (draws[3] - 0.5))), 1)
        self.mixings = self.mixing + 4 * SPREAD * (draws[4] - 0.5)
        steps = males[xp.argsort(-self.scores)[guides]] - males + males[others]
        steps -= xp.concatenate([males, self.females])[mates]
        # A young fly takes each dimension from the male before his move, or after it.
        steps *= self.pulls[:, None] * (self.rng.random(males.shape) < self.mixings[:, None])
        self.young = abs(1 - abs(1 - abs(males + steps)))  # mirrored back into range
        return self.young

    def tell(self, scores: Array) -> None:
        xp = self.xp
        if self.scores is None:
            if scores.max() > -math.inf:
                self.scores = scores
            else:  # with no place to lead them, the males would shrink to one that fails
                self.young = self.males = self.females = self.rng.random(self.young.shape)
            return
        stays = (scores < self.scores)[:, None]
        self.females, self.males = xp.where(stays, self.females, self.males), xp.where(stays, self.males, self.young)
        gained, self.scores = scores > self.scores, xp.maximum(scores, self.scores)
        pulls = gained * self.pulls
        count, total, squares, mixed = xp.stack(
            [gained.sum(), pulls.sum(), pulls @ pulls, gained @ self.mixings]
        ).tolist()
        if total:  # weak pulls gain most often and least, so the mean favours the strong
            self.pull += LEARNING_RATE * (squares / total - self.pull)
            self.mixing += LEARNING_RATE * (min(max(mixed / count, 1 / self.dimensions), 1) - self.mixing)
