"""The improved fruit fly optimisation algorithm (IFOA) of Fan, Chen and Yang.

A fly is a vector of angles, and its value is their tangent. Flies nearer to the best fly than to the worst search
close to the best; the others search widely. Eq. 4, for the two radii, is reconstructed from the paper's prose.

Outside the paper preset, eq. 4 governs only an opening. After it, the strong swarm learns where and how far to search.
"""

from math import pi
from typing import NamedTuple

from swarmtext.engine.optimizers.base import Array, Optimizer
from swarmtext.engine.optimizers.scent import Scent

_LIMIT = pi / 4
# Bounds on q, a fly's fitness over its last: it divides in eq. 4.
_LEAST_RATIO, _MOST_RATIO = 0.1, 10.0


class Radii(NamedTuple):
    first: float  # R
    shrink: float  # m
    growth: float  # n


PAPER_RADII = Radii(2.0, 16.0, 32.0)
# With the paper's radii the weak swarm samples at random from the start, which a short search cannot afford.
DEFAULT_RADII = Radii(0.5, 3.0, 0.5)
OPENING = 12  # generations. A search of `train` is no longer, and is over before a radius could be learnt.
_WEAK_SHARE = 0.1


def search_radii(radii: Radii, elapsed: float, ratio: Array) -> tuple[Array, Array]:
    """Eq. 4: the strong swarm's radius and the weak swarm's, `elapsed` being the share of generations gone."""
    return radii.first / (1 + radii.shrink * elapsed * ratio), radii.first * (1 + radii.growth * elapsed / ratio)


def reflect(angles: Array) -> Array:
    """Folds angles back into [-pi/4, pi/4], as between two mirrors."""
    return abs((angles - _LIMIT) % (4 * _LIMIT) - 2 * _LIMIT) - _LIMIT


class ImprovedFruitFly(Optimizer):
    def prepare(self) -> None:
        self.radii = PAPER_RADII if self.paper else DEFAULT_RADII
        if self.paper and self.start is None:
            self.angles = _LIMIT * (2 * self.first_population() - 1)
        else:
            self.angles = self.xp.arctan(2 * self.first_population() - 1)
        self.best = self.angles[0]
        self.best_score = self.xp.asarray(-self.xp.inf)
        self.last_scores: Array | None = None
        self.generation = 0
        self.scheduled = self.iterations if self.paper else min(self.iterations, OPENING)
        self.scent: Scent | None = None

    def ask(self) -> Array:
        return self.xp.clip((self.xp.tan(self.angles) + 1) / 2, 0, 1)

    def tell(self, scores: Array) -> None:
        xp = self.xp
        self.generation += 1
        self.best = xp.where(scores.max() > self.best_score, self.angles[scores.argmax()], self.best)
        self.best_score = xp.maximum(self.best_score, scores.max())
        if self.paper or self.generation < OPENING or self.population < Scent.LEAST_FLIES:
            self._follow_schedule(scores)
        elif self.scent is None and self.best_score == -xp.inf:  # all have failed, so there is no scent to follow
            self.angles = _LIMIT * (2 * self.rng.random(self.angles.shape) - 1)
        else:
            self._follow_scent(scores)

    def _follow_scent(self, scores: Array) -> None:
        """A weak fly leaves the best place along one dimension, to anywhere in its range."""
        xp, weak = self.xp, int(_WEAK_SHARE * self.population)
        strong = self.population - weak
        if self.scent is None or self.scent.is_cold:
            self.scent = Scent(self.best, _LIMIT / 2, strong, self.rng, xp)
        else:
            self.scent.learn(scores[:strong])
        draws, strays = self.rng.random((2, weak, 1)), xp.arange(self.dimensions)
        strays = xp.where(strays == (draws[0] * self.dimensions).astype(int), _LIMIT * (2 * draws[1] - 1), self.best)
        self.angles = xp.concatenate([reflect(self.scent.flies()), strays])

    def _follow_schedule(self, scores: Array) -> None:
        xp, worst = self.xp, self.angles[scores.argmin()]
        is_strong = xp.linalg.norm(self.angles - self.best, axis=1) <= xp.linalg.norm(self.angles - worst, axis=1)
        strong, weak = search_radii(self.radii, self.generation / self.scheduled, self._ratio(scores))
        steps = 2 * self.rng.random(self.angles.shape) - 1
        self.angles = reflect(self.best + xp.where(is_strong, strong, weak)[:, None] * steps)
        self.last_scores = scores

    def _ratio(self, scores: Array) -> Array:
        """q of eq. 4. The paper's fitness is positive; where a score is not, the ratio means nothing and is 1."""
        xp, last = self.xp, scores if self.last_scores is None else self.last_scores
        usable = (scores > 0) & (last > 0) & xp.isfinite(scores) & xp.isfinite(last)
        return xp.clip(xp.where(usable, scores, 1) / xp.where(usable, last, 1), _LEAST_RATIO, _MOST_RATIO)
