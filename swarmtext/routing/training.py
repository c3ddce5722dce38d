"""The steps from labelled vectors to a tuned SVM, and to an honest estimate of how it will do on new rows."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from swarmtext.backends import memory_budget
from swarmtext.engine.watch import Watch
from swarmtext.routing.blending import BLEND_GRIDS, HeldOutValues
from swarmtext.routing.confidence import fit_inverse_temperature
from swarmtext.routing.cues import Cues, second_opinion
from swarmtext.routing.fitness import Fitness, large_classes
from swarmtext.routing.fitters import Fit, Fitter, KernelFitter, LinearFitter, ProfilesOnly, nearly_linear
from swarmtext.routing.folds import assign_folds, stratified_sample
from swarmtext.routing.judge import Evidence, Judge, SetJudge, fit_weights
from swarmtext.routing.neighbours import Nearness
from swarmtext.routing.novelty import Novelty, fit_novelty
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.profiles import Profiles, SecondOpinionFitter
from swarmtext.routing.settings import Tuning
from swarmtext.routing.tuning import FOLDS, Tuned, tune

_CALIBRATION_ROWS = 2000
# Past this many classes, the fits that follow a search must end within so many seconds of a time limit.
_MANY_CLASSES, _OVERRUN_SECONDS = 200, 30.0


@dataclass(frozen=True)
class HeldOut:
    """Each training row's result with an SVM that was neither tuned nor trained on it."""

    predicted: np.ndarray  # labels
    confidence: np.ndarray
    right: np.ndarray
    label_chance: np.ndarray  # the probability of the row's own label
    unfamiliar: np.ndarray
    class_rows: np.ndarray  # how many rows of its class, or of its rarest one, that SVM was trained on
    judge_weights: np.ndarray
    level_inverse_temperatures: list[float]
    searches: list[Tuned]  # besides the model's own
    blend: dict[str, Any]  # the best lift and profile weight for the model, if its search saw only a sample


class SecondOpinion(NamedTuple):
    fitter: SecondOpinionFitter
    held_out: np.ndarray  # each row's values, in the outer cross-validation


@dataclass(frozen=True)
class Training:
    rows: TrainingSet
    fold: np.ndarray  # of the outer cross-validation
    fitter: Fitter
    profiles: Callable[[], SecondOpinion] | None
    search_rows: int
    tuning: Tuning
    watch: Watch

    def tune(self) -> Tuned:
        among = self.fold % 2 == 0 if self._tunes_on_a_half else np.ones(len(self.rows), bool)
        return self._tune(among, self.search_rows, "Tuning")

    @property
    def _tunes_on_a_half(self) -> bool:
        """If half of the folds hold a whole sample that no group dominates, its settings can score the other half."""
        groups = self.rows.groups[self.fold % 2 == 0]
        is_enough = len(groups) >= self.search_rows and np.bincount(groups).max() * FOLDS <= len(groups)
        return is_enough and isinstance(self.fitter, KernelFitter)

    def nested_cross_validation(self, search: Tuned, near: Nearness, copies: np.ndarray) -> HeldOut:
        """Each half of the folds is scored with the settings that a search found on the other half."""
        rows, folds, most = self.rows, np.unique(self.fold), self.search_rows // 2
        masks, checked = [self.fold % 2 == half for half in (0, 1)], (0,) if self._tunes_on_a_half else (0, 1)
        searches = [self._tune(~masks[half], most, f"Checking half {half + 1}") for half in checked]
        settings = searches[0].parameters, (searches[1] if 1 in checked else search).parameters
        with self.watch.stage("Scoring"):
            found = [self._values(settings[half], folds[folds % 2 == half], exact=False) for half in (0, 1)]
            blend = self._best_blend(found, masks)
        halves = [self._evidence(found[half].blended(settings[half]), masks[half], near) for half in (0, 1)]
        judges = [self._judge(evidence) for evidence in halves]
        weights = fit_weights(judges, halves)

        predicted, unfamiliar = np.empty(len(rows), object), np.empty(len(rows), bool)
        (confidence, label_chance), levels = np.empty((2, len(rows))), []
        for half, (values, own, *_) in enumerate(halves):
            scored, chances = masks[half], replace(judges[half], weights=weights).chances(values, own)
            answers = (ranked[0] for ranked in rows.targets.ranked(chances, 1))
            predicted[scored], confidence[scored] = zip(*answers, strict=True)
            label_chance[scored] = rows.targets.chance_of(chances, rows.classes[scored])
            levels.append(rows.targets.fit_levels(chances, rows.classes[scored]))
            novelty = fit_novelty(values, own, copies[scored], rows.stands_for[scored])
            unfamiliar[scored] = novelty.is_unfamiliar(values, own)
        right = predicted == np.array(rows.targets.labels, object)[rows.classes]
        calibration = weights, np.sqrt(np.prod(levels, axis=0)).tolist()
        return HeldOut(
            predicted, confidence, right, label_chance, unfamiliar, self._class_rows(), *calibration, searches, blend
        )

    def fit(self, parameters: Parameters) -> Fit:
        with self.watch.stage("Fitting"):
            return self.fitter.fit(parameters)

    def fit_profiles(self, parameters: Parameters) -> Profiles | Cues | None:
        return self.profiles().fitter.fit(parameters.profile_weight) if self.profiles else None

    def calibrate(
        self, parameters: Parameters, near: Nearness, copies: np.ndarray, judge_weights: np.ndarray
    ) -> tuple[Judge, Novelty]:
        """For these settings, from as many folds as hold enough rows."""
        folds = self._calibration_folds()
        scored = np.isin(self.fold, folds)
        evidence = self._evidence(self._values(parameters, folds).blended(parameters), scored, near)
        novelty = fit_novelty(evidence.values, evidence.near, copies[scored], self.rows.stands_for[scored])
        return replace(self._judge(evidence), weights=judge_weights), novelty

    def inverse_temperature(self, parameters: Parameters) -> float:
        """For a softmax of the SVM's values alone. With no rows to hold out, it is one."""
        folds = self._calibration_folds()
        if not self.fold.any():
            return 1.0
        values = self.fitter.held_out(parameters, self.fold, folds)
        return fit_inverse_temperature(values, self.rows.classes[np.isin(self.fold, folds)])

    def _calibration_folds(self) -> np.ndarray:
        return np.unique(self.fold)[: 1 + np.searchsorted(np.bincount(self.fold).cumsum(), _CALIBRATION_ROWS)]

    def _values(self, parameters: Parameters, folds: np.ndarray, exact: bool = True) -> HeldOutValues:
        svm = self.fitter.held_out(parameters, self.fold, folds, exact)
        profiles = self.profiles().held_out[np.isin(self.fold, folds)] if self.profiles else None
        return HeldOutValues(self.rows, parameters, svm, profiles)

    def _best_blend(self, found: list[HeldOutValues], masks: list[np.ndarray]) -> dict[str, Any]:
        """The mean of the halves' best. No reported score uses it, since it is tuned on them."""
        is_sampled = self.search_rows < len(self.rows) and not isinstance(self.fitter, ProfilesOnly)
        if not (is_sampled and self.profiles) or self.watch.out_of_time():
            return {}
        best = self.rows.backend.map(lambda at: found[at].best_blend(self._fitness(masks[at]), self.watch), (0, 1))
        sizes = np.sum(masks, axis=1)
        return {name: float(np.average([getattr(each, name) for each in best], weights=sizes)) for name in BLEND_GRIDS}

    def _fitness(self, scored: np.ndarray) -> Fitness:
        return Fitness(self.tuning.metric, self.rows, scored, self.tuning.soft_votes)

    def _evidence(self, values: np.ndarray, scored: np.ndarray, near: Nearness) -> Evidence:
        values, truth = self.rows.targets.class_values(values), self.rows.targets.members[self.rows.classes[scored]]
        return Evidence(values, near.take(scored), truth, large_classes(self.rows))

    def _judge(self, evidence: Evidence) -> Judge:
        rows = self.rows
        kind = SetJudge if rows.targets.scheme.several else Judge
        return kind(kind.fit_scale(evidence), rows.sizes @ rows.targets.members / len(rows), None)

    def _class_rows(self) -> np.ndarray:
        members = self.rows.targets.members[self.rows.classes]
        entries, held = members.tocoo(), np.zeros((self.fitter.outer_folds, members.shape[1]), np.int64)
        np.add.at(held, places := (self.fold[entries.row], entries.col), 1)
        return np.minimum.reduceat((held.sum(axis=0) - held)[places], members.indptr[:-1])

    def _tune(self, among: np.ndarray, most: int, stage: str) -> Tuned:
        self.watch.report(stage, 0, 1)
        if isinstance(self.fitter, ProfilesOnly):
            views = len(self.rows.views)
            return Tuned(Parameters(0, 0, (1 / views,) * views, profile_weight=1), 0, [], [], "time limit")
        chosen = np.flatnonzero(among)[stratified_sample(self.rows.classes[among], most, self.tuning.swarm.seed)]
        tuned, folds = tune(self.rows, chosen, self.tuning, self.watch, stage), np.unique(self.fold[among])
        if isinstance(self.fitter, LinearFitter) and len(folds) > 1 and tuned.stopped != "time limit":
            with self.watch.stage(f"{stage} at full size"):
                refined = self._refine(self.fitter, tuned.parameters, among, self.fold == folds[-1])
                tuned = tuned._replace(parameters=refined) if refined else tuned._replace(stopped="time limit")
        return tuned

    def _refine(
        self, fitter: LinearFitter, start: Parameters, among: np.ndarray, scored: np.ndarray
    ) -> Parameters | None:
        # The profiles, like the SVM, must learn nothing from rows outside `among`, which these settings will score.
        held, fitness = ~among | scored, self._fitness(scored)
        profiles = start.profile_weight * self.profiles().fitter.values(held)[scored[held]] if self.profiles else 0

        def score(values: np.ndarray) -> float:
            return float(fitness(self.rows.backend.to_device((values + profiles)[None]))[0])

        return fitter.refine(start, among & ~scored, scored, score, self.watch)


def plan_training(rows: TrainingSet, tuning: Tuning, watch: Watch) -> Training:
    """The SVM has an RBF kernel if that fits in memory, and is otherwise linear.

    The profiles of all rows are fitted beside the searches, which leave a core idle between their trials.
    """
    views, classes, backend, tuning = len(rows.views), rows.problem_count, rows.backend, tuning.sized_for(len(rows))
    affordable = memory_budget.search_rows(views, classes, tuning.swarm.population, backend)
    search_rows = min(len(rows), affordable, tuning.most_rows or affordable)
    fitter: Fitter
    if len(rows) > memory_budget.kernel_rows(classes, "library" in (tuning.solver, tuning.final_solver), backend):
        tuning = replace(tuning, space=nearly_linear(tuning.space))
        fitter, watch = _linear_in_time(rows, tuning, watch)
    else:
        fitter = KernelFitter(rows, tuning, has_distances=search_rows == len(rows))
    other_seed = tuning.swarm.seed + 1  # so that these folds are unlike the search's
    fold = assign_folds(rows.classes, rows.groups, fitter.outer_folds, other_seed)

    def fit_profiles() -> SecondOpinion:
        profiles = second_opinion(rows)
        return SecondOpinion(profiles, profiles.held_out(fold))

    profiles = cache(backend.beside(fit_profiles)) if tuning.space.profiles else None
    return Training(rows, fold, fitter, profiles, search_rows, tuning, watch)


def _linear_in_time(rows: TrainingSet, tuning: Tuning, watch: Watch) -> tuple[Fitter, Watch]:
    """Ends the searches early enough for the fits that follow them, or leaves the SVM out if there is no such time."""
    fitter, space = LinearFitter(rows), tuning.space
    if watch.deadline is None or rows.problem_count <= _MANY_CLASSES or not space.profiles:
        return fitter, watch
    # The model itself, each outer fold and one to calibrate.
    needed = (fitter.outer_folds + 2) * fitter.seconds_a_fit(space.parameters(space.first_guess()))
    latest = watch.deadline + _OVERRUN_SECONDS - needed
    if latest < time.monotonic():
        return ProfilesOnly(rows, needed), watch
    return fitter, replace(watch, deadline=min(watch.deadline, latest))
