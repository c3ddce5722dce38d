"""Tunes the SVM: a swarm proposes settings, and cross-validation scores them."""

from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from swarmtext.backends import choose_backend
from swarmtext.backends.base import SvmSolution
from swarmtext.engine.search import Generation, Objective, search
from swarmtext.engine.watch import Arrays, Watch
from swarmtext.routing.cues import second_opinion
from swarmtext.routing.fitness import Fitness
from swarmtext.routing.folds import assign_folds
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.settings import Tuning
from swarmtext.routing.solvers import SEARCH_TOLERANCE, SOLVERS, DistributedSolver, Solver, Start
from swarmtext.routing.space import Space

FOLDS = 5
_LEAST_GAIN = 5e-4
# Starts take memory and checkpoint space, so the best of each generation are kept, and the oldest go first.
_STARTS_A_GENERATION, _START_BYTES = 3, 2**28


class Trial(NamedTuple):
    parameters: Parameters
    point: np.ndarray
    generation: int
    score: float  # minus infinity if it did not converge
    converged: bool


class Tuned(NamedTuple):
    parameters: Parameters
    score: float  # the search's own, and so optimistic
    trials: list[Trial]
    history: list[Generation]
    stopped: str
    ran_on: str = "not run"  # where the trials were solved, in words


class CrossValidation:
    """The objective. It solves no trial twice, and starts each from the nearest of an earlier generation.

    A row's decision values come from the solver's training set number `fold[row]`, and `profile_values` are added.
    `fitness` takes those of all rows, shape (trials, rows, classes).
    """

    def __init__(
        self,
        space: Space,
        solver: Solver,
        fold: np.ndarray,
        profile_values: np.ndarray | None,
        fitness: Objective,
        watch: Watch,
        stage: str = "Tuning",
        tolerance: float = SEARCH_TOLERANCE,
    ) -> None:
        self.space, self.solver, self.fitness, self.watch, self.stage = space, solver, fitness, watch, stage
        self.rows, self.backend, self.fold = solver.rows, solver.backend, solver.backend.to_device(fold)
        self.profile_values = None if profile_values is None else self.backend.to_device(profile_values)
        self.trials: dict[Parameters, Trial] = {}
        self.starts: list[tuple[np.ndarray, Start]] = []
        self.generation, self.tolerance = 0, tolerance

    def __call__(self, candidates: np.ndarray) -> np.ndarray:
        self.generation += 1
        points = self.space.snap(candidates)
        proposed = [self.space.parameters(point) for point in points]
        new = {trial: point for trial, point in zip(proposed, points, strict=True) if trial not in self.trials}
        if new:
            self._record(new)
        return np.array([self.trials[trial].score for trial in proposed])

    def best(self) -> tuple[Parameters, float]:
        leader = max(self.trials.values(), key=lambda trial: trial.score)
        return leader.parameters, leader.score

    def _record(self, new: dict[Parameters, np.ndarray]) -> None:
        settings = list(new)
        # The rows, the views and the space follow the free memory, which may differ when a run is resumed.
        key = f"{self.stage} {self.generation} {crc32(repr((len(self.rows), settings)).encode())}"
        solved = self.watch.recall(key) or self.watch.store(key, self._solve(new))
        for (trial, point), score in zip(new.items(), solved["scores"].tolist(), strict=True):
            self.trials[trial] = Trial(trial, point, self.generation, score, score > -np.inf)
        for index, multipliers in zip(solved["kept"].tolist(), solved["multipliers"], strict=True):
            self.starts.append((new[settings[index]], Start(settings[index], self.backend.to_device(multipliers))))
        if self.starts:
            del self.starts[: -max(1, _START_BYTES // self.starts[0][1].multipliers.nbytes)]

    def _solve(self, new: dict[Parameters, np.ndarray]) -> Arrays:
        settings = list(new)
        solutions = self.solver.solve(settings, [self._nearest(point) for point in new.values()], self.tolerance)
        scores = self._score(settings, solutions)
        kept = np.argsort(-scores, kind="stable")[:_STARTS_A_GENERATION]
        multipliers = np.stack([self.backend.to_host(solutions[index].multipliers) for index in kept])
        return {"scores": scores, "kept": kept, "multipliers": multipliers}

    def _nearest(self, point: np.ndarray) -> Start | None:
        if not self.starts:
            return None
        offsets = np.stack([known for known, _ in self.starts]) - point
        return self.starts[int(np.square(offsets).sum(axis=1).argmin())][1]

    def _score(self, settings: Sequence[Parameters], solutions: Sequence[SvmSolution]) -> np.ndarray:
        xp = self.backend.xp
        values = xp.stack([solution.values[:, self.fold, xp.arange(len(self.rows))].T for solution in solutions])
        values += self.backend.to_device(np.stack([trial.offsets(self.rows) for trial in settings]))[:, None]
        if self.profile_values is not None:
            values += xp.stack([trial.profile_weight * self.profile_values for trial in settings])
        scores = self.backend.to_host(self.fitness(values))
        return np.where([solution.converged for solution in solutions], scores, -np.inf)


def cross_validation(
    rows: TrainingSet, chosen: np.ndarray, tuning: Tuning, watch: Watch, stage: str, fitness: Objective | None = None
) -> CrossValidation:
    """The objective on the `chosen` rows, which ascend. The preset's own fitness is the default."""
    part = rows.subset(chosen)
    fold = assign_folds(part.classes, part.groups, FOLDS, tuning.swarm.seed)
    solver = SOLVERS[tuning.solver](part, fold != np.arange(fold.max() + 1)[:, None])
    if watch.workers is not None:
        solver = DistributedSolver(solver, rows, chosen, watch.workers)
    fitness = fitness or Fitness(tuning.metric, part, slice(None), tuning.soft_votes)
    profile_values = second_opinion(part).held_out(fold) if tuning.space.profiles else None
    return CrossValidation(tuning.space, solver, fold, profile_values, fitness, watch, stage, tuning.tolerance)


def tune(rows: TrainingSet, chosen: np.ndarray, tuning: Tuning, watch: Watch, stage: str = "Tuning") -> Tuned:
    """Gives the first guess if the time is up, or if a single group leaves nothing to validate on."""
    space = tuning.space
    if (is_late := watch.out_of_time()) or len(np.unique(rows.groups[chosen])) < 2:
        return Tuned(space.parameters(space.first_guess()), 0.0, [], [], "time limit" if is_late else "budget")
    start = None if tuning.guesses == 0 else space.guesses()[: tuning.guesses]
    swarm = tuning.swarm.launch(space.dimensions, choose_backend("cpu"), start)  # the host looks its trials up
    objective = cross_validation(rows, chosen, tuning, watch, stage)
    limits = {"evaluations": tuning.evaluations, "patience": tuning.patience}
    result = search(swarm, objective, **limits, least_gain=_LEAST_GAIN, watch=watch, stage=stage)
    best, trials = objective.best(), list(objective.trials.values())
    return Tuned(*best, trials, result.history, result.stopped, objective.solver.ran_on)
