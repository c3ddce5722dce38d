"""Tunes the SVM: a swarm proposes settings, and cross-validation scores them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from zlib import crc32

import numpy as np

from swarmtext.backends.base import Array, SvmSolution
from swarmtext.engine.optimizers.base import Optimizer
from swarmtext.engine.optimizers.ifoa import ImprovedFruitFly
from swarmtext.engine.search import Generation, search
from swarmtext.engine.watch import Arrays, Watch
from swarmtext.routing.distributed import DistributedSolver
from swarmtext.routing.fitness import Fitness, judged_classes
from swarmtext.routing.folds import assign_folds
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.profiles import ProfileFitter
from swarmtext.routing.solvers import SOLVERS, Start
from swarmtext.routing.space import Space

FOLDS = 5
SEARCH_TOLERANCE = 1e-2
DEFAULT_SIZE, PAPER_SIZE = (8, 12), (20, 200)  # flies, generations
_PATIENCE, _LEAST_GAIN = 4, 5e-4
_FINALISTS = 3
# Starts take memory and checkpoint space, so the best of each generation are kept, and the oldest go first.
_STARTS_A_GENERATION, _START_BYTES = 8, 2**28


@dataclass
class Tuning:
    """How to search. `population` and `iterations` default by preset; given `iterations` are all run."""

    space: Space
    optimizer: type[Optimizer] = ImprovedFruitFly
    population: int | None = None
    iterations: int | None = None
    evaluations: int | None = None
    metric: str = "macro_f1"
    solver: str = "batched"
    seed: int = 0
    watch: Watch = field(default_factory=Watch)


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
    place: str = "not run"  # where the trials were solved, in words


def held_out(values: Array, fold: Array, rows: Array) -> Array:
    """Each row's decision values, shape (rows, classes), from the fold that did not train on it."""
    return values[:, fold, rows].T


class CrossValidation:
    """The objective. It solves no trial twice, and starts each from the nearest of an earlier generation."""

    def __init__(self, rows: TrainingSet, groups: np.ndarray, tuning: Tuning, stage: str = "Tuning") -> None:
        self.rows, self.tuning, self.stage, self.backend = rows, tuning, stage, rows.backend
        fold = assign_folds(rows.classes, groups, FOLDS, tuning.seed)
        self.fold = self.backend.to_device(fold)
        self.solver = SOLVERS[tuning.solver](rows, fold != np.arange(fold.max() + 1)[:, None])
        judged = judged_classes(rows.classes, groups, rows.class_count)
        self.fitness = Fitness(tuning.metric, rows.classes, judged, self.backend, soft=not tuning.space.paper)
        self.profile_values = None
        if tuning.space.profiles:
            self.profile_values = self.backend.to_device(ProfileFitter(rows).held_out(fold))
        self.trials: dict[Parameters, Trial] = {}
        self.starts: list[tuple[np.ndarray, Start]] = []
        self.generation = 0

    def __call__(self, candidates: np.ndarray) -> np.ndarray:
        self.generation += 1
        points = self.tuning.space.snap(candidates)
        proposed = [self.tuning.space.parameters(point) for point in points]
        new = {trial: point for trial, point in zip(proposed, points, strict=True) if trial not in self.trials}
        if new:
            self._record(new)
        return np.array([self.trials[trial].score for trial in proposed])

    def best(self) -> tuple[Parameters, float]:
        """The best of the finalists, once they are refined to the full tolerance."""
        finalists = sorted(self.trials.values(), key=lambda trial: -trial.score)[:_FINALISTS]
        if self.tuning.watch.out_of_time():
            return finalists[0].parameters, finalists[0].score
        settings = [trial.parameters for trial in finalists]
        scores = self._score(settings, self.solver.solve(settings, [self._nearest(t.point) for t in finalists]))
        return settings[int(scores.argmax())], float(scores.max())

    def _record(self, new: dict[Parameters, np.ndarray]) -> None:
        watch, settings = self.tuning.watch, list(new)
        # The rows, the views and the space follow the free memory, which may differ when a run is resumed.
        asked = crc32(repr((len(self.rows), settings)).encode())
        solved = watch.remember(f"{self.stage} {self.generation} {asked}", partial(self._solve, new))
        for (trial, point), score in zip(new.items(), solved["scores"].tolist(), strict=True):
            self.trials[trial] = Trial(trial, point, self.generation, score, score > -np.inf)
        for index, multipliers in zip(solved["kept"].tolist(), solved["multipliers"], strict=True):
            self.starts.append((new[settings[index]], Start(settings[index], self.backend.to_device(multipliers))))
        if self.starts:
            del self.starts[: -max(1, _START_BYTES // self.starts[0][1].multipliers.nbytes)]

    def _solve(self, new: dict[Parameters, np.ndarray]) -> Arrays:
        settings = list(new)
        solutions = self.solver.solve(settings, [self._nearest(point) for point in new.values()], SEARCH_TOLERANCE)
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
        values = xp.stack([held_out(solution.values, self.fold, xp.arange(len(self.rows))) for solution in solutions])
        values += self.backend.to_device(np.stack([trial.offsets(self.rows.sizes) for trial in settings]))[:, None]
        if self.profile_values is not None:
            values += xp.stack([trial.profile_weight * self.profile_values for trial in settings])
        scores = self.backend.to_host(self.fitness(values))
        return np.where([solution.converged for solution in solutions], scores, -np.inf)


def tune(
    rows: TrainingSet, groups: np.ndarray, tuning: Tuning, stage: str = "Tuning", chosen: np.ndarray | None = None
) -> Tuned:
    """Searches on the `chosen` rows, which ascend, or else on all.

    Rows that share a group stay in one fold. A single group leaves nothing to validate on, so nothing is tuned.
    Nor is anything once the time is up.
    """
    space, chosen = tuning.space, np.arange(len(rows)) if chosen is None else chosen
    if (is_late := tuning.watch.out_of_time()) or len(np.unique(groups[chosen])) < 2:
        return Tuned(space.parameters(space.first_guess()), 0.0, [], [], "time limit" if is_late else "budget")
    population, iterations = PAPER_SIZE if space.paper else DEFAULT_SIZE
    population = tuning.population or population
    iterations = -(-tuning.evaluations // population) if tuning.evaluations else tuning.iterations or iterations
    start = None if space.paper else space.first_guess()[None]
    # The flies are a few dozen numbers, which the host needs to look trials up, so they stay there.
    swarm = tuning.optimizer(space.dimensions, population, iterations, seed=tuning.seed, start=start, paper=space.paper)
    objective = CrossValidation(rows.subset(chosen), groups[chosen], tuning, stage)
    if tuning.watch.workers is not None:
        objective.solver = DistributedSolver(objective.solver, rows, chosen, tuning.watch.workers)
    patience = None if space.paper or tuning.iterations or tuning.evaluations else _PATIENCE
    limits = {"evaluations": tuning.evaluations, "patience": patience}
    result = search(swarm, objective, **limits, least_gain=_LEAST_GAIN, watch=tuning.watch, stage=stage)
    best = objective.best()
    return Tuned(*best, list(objective.trials.values()), result.history, result.stopped, objective.solver.place)
