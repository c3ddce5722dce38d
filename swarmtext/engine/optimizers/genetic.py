"""A genetic algorithm on bit masks: tournaments of two, uniform crossover, bit flips, and survival of the best."""

from swarmtext.engine.optimizers.base import Array, Optimizer

CROSSOVER_RATE = 0.9
FLIPS_PER_MASK = 1


class Genetic(Optimizer):
    binary = True

    def prepare(self) -> None:
        self.young = self.first_population()
        self.parents = self.young[:0]  # best first
        self.parent_scores = self.xp.zeros(0)

    def ask(self) -> Array:
        return self.young

    def tell(self, scores: Array) -> None:
        xp = self.xp
        scores = xp.concatenate([scores, self.parent_scores])
        survivors = xp.argsort(-scores)[: self.population]
        self.parents, self.parent_scores = xp.concatenate([self.young, self.parents])[survivors], scores[survivors]
        self.young = self.mutate(self.cross(self.tournament_winners(), self.tournament_winners()))

    def tournament_winners(self) -> Array:
        ranks = (self.rng.random((2, self.population)) * self.population).astype(int)
        return self.parents[ranks.min(axis=0)]

    def cross(self, mothers: Array, fathers: Array) -> Array:
        crossing = self.rng.random((self.population, 1)) < CROSSOVER_RATE
        return self.xp.where(crossing & (self.rng.random(mothers.shape) < 0.5), fathers, mothers)

    def mutate(self, masks: Array) -> Array:
        return masks ^ (self.rng.random(masks.shape) < FLIPS_PER_MASK / self.dimensions)
