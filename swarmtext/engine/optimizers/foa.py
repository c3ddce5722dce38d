"""The original fruit fly algorithm (Pan 2012).

For each parameter a fly is a point in a plane, and its value is 1 / (distance from the origin). The values have no
upper bound, so they are cut at 1 to give FOA the same range as every other optimiser.
"""

from swarmtext.engine.optimizers.base import Array, Optimizer

RADIUS = 2.0
LEAST_VALUE = 1e-9  # a value of zero lies infinitely far out


class FruitFly(Optimizer):
    def prepare(self) -> None:
        xp = self.xp
        self.values = self.first_population()
        bearings = 2 * xp.pi * self.rng.random(self.values.shape)
        self.flies = xp.stack([xp.cos(bearings), xp.sin(bearings)], axis=-1)
        self.flies /= xp.maximum(self.values, LEAST_VALUE)[..., None]
        self.swarm = self.flies[0]
        self.best_score = xp.asarray(-xp.inf)

    def ask(self) -> Array:
        return self.values

    def tell(self, scores: Array) -> None:
        xp = self.xp
        self.swarm = xp.where(scores.max() > self.best_score, self.flies[scores.argmax()], self.swarm)
        self.best_score = xp.maximum(scores.max(), self.best_score)
        self.flies = self.swarm + RADIUS * (2 * self.rng.random(self.flies.shape) - 1)
        self.values = 1 / xp.maximum(xp.linalg.norm(self.flies, axis=-1), 1)
