"""Random search: the baseline that any optimiser must beat at the same number of candidates."""

from swarmtext.engine.optimizers.base import Array, Optimizer


class RandomPoints(Optimizer):
    def prepare(self) -> None:
        self.candidates = self.first_population()

    def ask(self) -> Array:
        return self.candidates

    def tell(self, scores: Array) -> None:
        draws = self.rng.random(self.candidates.shape)
        self.candidates = draws < 0.5 if self.binary else draws


class RandomMasks(RandomPoints):
    binary = True
