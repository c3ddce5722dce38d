"""Tunes the two settings that need no new SVM: the lift of rare classes, and the weight of the class profiles.

Their best values depend on the number of rows, which a search on a sample cannot see.
"""

from typing import NamedTuple

import numpy as np

from swarmtext.engine.search import Objective
from swarmtext.engine.watch import Watch
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.space import MOST_LIFT, MOST_PROFILE_WEIGHT

BLEND_GRIDS = {
    "profile_weight": np.linspace(0, MOST_PROFILE_WEIGHT, 7),
    "rare_class_lift": np.linspace(0, MOST_LIFT, 4),
}


class HeldOutValues(NamedTuple):
    """Of some rows, under one SVM's settings."""

    rows: TrainingSet  # all of them, for the classes' sizes
    parameters: Parameters
    svm: np.ndarray  # with the offsets of `parameters`
    profiles: np.ndarray | None

    def blended(self, blend: Parameters) -> np.ndarray:
        values = self.svm + (blend.offsets(self.rows) - self.parameters.offsets(self.rows))
        return values if self.profiles is None else values + blend.profile_weight * self.profiles

    def best_blend(self, fitness: Objective, watch: Watch) -> Parameters:
        """One setting after the other, for as long as there is time."""
        best, to_device = self.parameters, self.rows.backend.to_device
        for name, grid in BLEND_GRIDS.items():
            trials = [best, *(best._replace(**{name: value}) for value in grid.tolist())]  # a tie changes nothing
            scores = [
                float(fitness(to_device(self.blended(each)[None]))[0]) for each in trials if not watch.out_of_time()
            ]
            if len(scores) == len(trials):
                best = trials[int(np.argmax(scores))]
        return best
