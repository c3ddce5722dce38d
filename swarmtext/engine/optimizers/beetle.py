"""Beetle antennae search (Jiang and Li 2017).

A beetle smells at two antennae, along a random direction, and steps towards the better one. That takes three
candidates an iteration, so a third of the population are beetles, each on its own, started at the best first points.
"""

from swarmtext.engine.optimizers.base import Array, Optimizer

STEPS_PER_ANTENNA = 5
PAPER_STEP, PAPER_DECAY = 1.0, 0.95
FIRST_STEP, LAST_STEP = 0.3, 0.01  # outside the paper's settings, the decay suits the number of iterations


class BeetleAntennae(Optimizer):
    def prepare(self) -> None:
        self.step = PAPER_STEP if self.paper else FIRST_STEP
        self.decay = PAPER_DECAY if self.paper else (LAST_STEP / FIRST_STEP) ** (1 / self.iterations)
        self.candidates = self.first_population()
        self.beetles: Array = None
        self.directions: Array = None

    def ask(self) -> Array:
        return self.candidates

    def tell(self, scores: Array) -> None:
        xp = self.xp
        if self.beetles is None:
            self.beetles = self.candidates[xp.argsort(-scores)[: max(1, self.population // 3)]]
        else:
            _, ahead, behind = scores.reshape(3, -1, 1)
            towards = (ahead > behind).astype(float) - (ahead < behind).astype(float)
            self.beetles = xp.clip(self.beetles + self.step * towards * self.directions, 0, 1)
            self.step *= self.decay
        directions = self.rng.standard_normal(self.beetles.shape)
        self.directions = directions / xp.linalg.norm(directions, axis=1, keepdims=True)
        antennae = self.directions * self.step / STEPS_PER_ANTENNA
        smelled = xp.concatenate([self.beetles, self.beetles + antennae, self.beetles - antennae])
        self.candidates = xp.clip(smelled, 0, 1)
