"""An optimiser and two fitness functions of your own, for `swarmtext compare`. For example:

swarmtext compare cluster tr11.arff --optimizer examples/own_optimizer.py:Climber --out runs/climber
swarmtext compare cluster tr11.arff --fitness examples/own_optimizer.py:mean_weight --out runs/weight
swarmtext compare train complaints.csv --fitness examples/own_optimizer.py:worst_recall --out runs/recall
"""

from swarmtext import Optimizer


class Climber(Optimizer):
    """Flips about ten bits of the best mask, in each of a population of copies."""

    binary = True  # False searches the unit cube, as `compare train` needs

    def prepare(self):
        self.masks = self.first_population()

    def ask(self):
        return self.masks

    def tell(self, scores):
        flips = self.rng.random(self.masks.shape) < 10 / self.dimensions
        flips[0] = False  # the best stays in the running
        self.masks = self.masks[scores.argmax()] ^ flips


def mean_weight(masks, weights):
    """Scores every row of `masks` at once. `weights` is the sparse TF-IDF matrix, documents by terms."""
    return (weights @ masks.T.astype("float32")).sum(axis=0) / (1 + masks.sum(axis=1))


def worst_recall(truth, predicted):
    """Scores one trial from the class numbers of its held-out rows."""
    return min((predicted[truth == label] == label).mean() for label in set(truth.tolist()))
