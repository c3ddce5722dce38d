"""From labelled rows to a tuned SVM, and to an honest account of how it will do on new rows."""

import time
from dataclasses import replace
from functools import cached_property

import numpy as np

from swarmtext.routing.confidence import fit_inverse_temperature, probabilities
from swarmtext.routing.fitness import Fitness, judged_classes
from swarmtext.routing.folds import assign_folds, sample
from swarmtext.routing.kernel import Fit, KernelFitter
from swarmtext.routing.linear import LinearFitter, ProfilesOnly, nearly_linear
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.profiles import ProfileFitter, Profiles
from swarmtext.routing.sizing import kernel_rows, search_rows
from swarmtext.routing.tuning import PAPER_SIZE, Tuned, Tuning, tune

_CALIBRATION_ROWS = 2000
# Past this many classes, the fits that follow a search must end within so many seconds of a time limit.
_MANY_CLASSES, _OVERRUN_SECONDS = 200, 30.0


class Training:
    """Rows that share a group are never parted by a fold."""

    def __init__(self, rows: TrainingSet, groups: np.ndarray, tuning: Tuning, final_solver: str | None = None) -> None:
        self.rows, self.groups = rows, groups
        self.fitter: KernelFitter | LinearFitter | ProfilesOnly
        if len(rows) <= kernel_rows(rows):
            self.fitter = KernelFitter(rows, tuning.solver, final_solver)
            tuning.watch.report("Measuring distances", 0, 1)
            _ = rows.distances  # now, so that the searches cut theirs from these
            tuning.watch.report("Measuring distances", 1, 1)
        else:
            self.fitter, tuning = _linear_in_time(rows, replace(tuning, space=nearly_linear(tuning.space)))
        self.search_rows = search_rows(rows, tuning.population or PAPER_SIZE[0], tuning.space.paper)
        self.tuning = tuning
        # Dealt apart from the search's own folds.
        self.fold = assign_folds(rows.classes, groups, self.fitter.audit_folds, tuning.seed + 1)
        self.profiles = ProfileFitter(rows) if tuning.space.profiles else None
        self.searches: list[Tuned] = []

    def tune(self) -> Tuned:
        return self._tune(np.ones(len(self.rows), bool), self.search_rows, "Tuning")

    def fit(self, parameters: Parameters) -> Fit:
        self.tuning.watch.report("Fitting", 0, 1)
        fit = self.fitter.fit(parameters)
        self.tuning.watch.report("Fitting", 1, 1)
        return fit

    def fit_profiles(self, parameters: Parameters) -> Profiles | None:
        return self.profiles.fit(parameters.profile_weight) if self.profiles else None

    def calibrate(self, parameters: Parameters) -> float:
        """The softmax's sharpness for these settings, from as many folds as hold enough rows."""
        folds = np.unique(self.fold)[: 1 + np.searchsorted(np.bincount(self.fold).cumsum(), _CALIBRATION_ROWS)]
        values = self._held_out(parameters, folds)
        return fit_inverse_temperature(values, self.rows.classes[np.isin(self.fold, folds)])

    def audit(self) -> np.ndarray:
        """Class probabilities for every row, from an SVM that was neither tuned nor trained on it.

        Each half of the rows is scored with the settings that a search of its own found on the other half.
        """
        likelihoods, folds = np.empty((len(self.rows), self.rows.class_count)), np.unique(self.fold)
        for half in (0, 1):
            scored = self.fold % 2 == half
            tuned = self._tune(~scored, self.search_rows // 2, f"Checking half {half + 1}")
            values = self._held_out(tuned.parameters, folds[folds % 2 == half])
            likelihoods[scored] = probabilities(values, fit_inverse_temperature(values, self.rows.classes[scored]))
        return likelihoods

    def teachers(self) -> np.ndarray:
        """For each row, how many rows of its class the SVM that audits it is trained on."""
        held = np.zeros((self.fitter.audit_folds, self.rows.class_count), np.int64)
        np.add.at(held, (self.fold, self.rows.classes), 1)
        return (self.rows.sizes - held)[self.fold, self.rows.classes]

    @cached_property
    def _profile_values(self) -> np.ndarray | None:
        return self.profiles.held_out(self.fold) if self.profiles else None

    def _held_out(self, parameters: Parameters, folds: np.ndarray) -> np.ndarray:
        values = self.fitter.held_out(parameters, self.fold, folds)
        if self._profile_values is None:
            return values
        return values + parameters.profile_weight * self._profile_values[np.isin(self.fold, folds)]

    def _tune(self, among: np.ndarray, most: int, stage: str) -> Tuned:
        self.tuning.watch.report(stage, 0, 1)
        if isinstance(self.fitter, ProfilesOnly):
            views = len(self.rows.views)
            self.searches.append(
                Tuned(Parameters(0, 0, (1 / views,) * views, profile_weight=1), 0, [], [], "time limit")
            )
            return self.searches[-1]
        chosen = np.flatnonzero(among)[sample(self.rows.classes[among], most, self.tuning.seed)]
        tuned = tune(self.rows, self.groups, self.tuning, stage, chosen)
        folds = np.unique(self.fold[among])
        if isinstance(self.fitter, LinearFitter) and len(folds) > 1 and tuned.stopped != "time limit":
            self.tuning.watch.report(f"{stage} at full size", 0, 1)
            refined = self._refine(self.fitter, tuned.parameters, among, self.fold == folds[-1])
            tuned = tuned._replace(parameters=refined) if refined else tuned._replace(stopped="time limit")
            self.tuning.watch.report(f"{stage} at full size", 1, 1)
        self.searches.append(tuned)
        return tuned

    def _refine(
        self, fitter: LinearFitter, parameters: Parameters, among: np.ndarray, scored: np.ndarray
    ) -> Parameters | None:
        backend, classes = self.rows.backend, self.rows.classes[scored]
        judged = judged_classes(classes, self.groups[scored], self.rows.class_count)
        fitness = Fitness(self.tuning.metric, classes, judged, backend, soft=not self.tuning.space.paper)

        def score(values: np.ndarray) -> float:
            return float(fitness(backend.to_device(values[None]))[0])

        # The profiles, like the SVM, must learn nothing from rows outside `among`, which these settings will score.
        profile_values = self.profiles.values(~among | scored)[scored[~among | scored]] if self.profiles else None
        return fitter.refine(parameters, among & ~scored, scored, score, profile_values, self.tuning.watch)


def _linear_in_time(rows: TrainingSet, tuning: Tuning) -> tuple[LinearFitter | ProfilesOnly, Tuning]:
    """Ends the searches early enough for the fits that follow them, or does without those where that cannot be."""
    fitter, space, deadline = LinearFitter(rows), tuning.space, tuning.watch.deadline
    if deadline is None or rows.class_count <= _MANY_CLASSES or not space.profiles:
        return fitter, tuning
    # The model itself, each fold of the audit and one to calibrate.
    needed = (fitter.audit_folds + 2) * fitter.seconds_a_fit(space.parameters(space.first_guess()))
    latest = deadline + _OVERRUN_SECONDS - needed
    if latest < time.monotonic():
        return ProfilesOnly(rows, needed), tuning
    return fitter, replace(tuning, watch=replace(tuning.watch, deadline=min(deadline, latest)))
