"""The fruit fly paper's comparison: each optimiser tunes an RBF SVM, beside classifiers at their default settings."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from swarmtext.backends import choose_backend, memory_budget
from swarmtext.backends.base import Array, Backend
from swarmtext.compare.cells import NESTED, OPTIMISTIC, Cell, Dataset, Job, Outcome, StudySettings
from swarmtext.compare.recording import Recorder, Stopwatch
from swarmtext.engine.search import Objective
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.routing.fitness import Fitness, judged_classes, large_classes
from swarmtext.routing.fitters import KernelFitter
from swarmtext.routing.folds import assign_folds
from swarmtext.routing.metrics import class_scores
from swarmtext.routing.preparation import encode_labels, group_pairs, prepare
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.profiles import ProfileFitter
from swarmtext.routing.settings import PRESETS, Tuning
from swarmtext.routing.solvers import SOLVERS
from swarmtext.routing.space import Space
from swarmtext.routing.tuning import FOLDS, CrossValidation, cross_validation
from swarmtext.text.documents import Documents
from swarmtext.text.fitting import fit_text
from swarmtext.text.settings import TEXT_PRESETS
from swarmtext.text.views import fit_views

BASELINES: dict[str, Callable[[int], Any]] = {
    "default SVM": lambda seed: SVC(),
    "logistic regression": lambda seed: LogisticRegression(),
    "KNN": lambda seed: KNeighborsClassifier(),
    "naive Bayes": lambda seed: MultinomialNB(),
    "random forest": lambda seed: RandomForestClassifier(random_state=seed),
}
SCORES = ("macro_precision", "macro_recall", "macro_f1", "accuracy")


@dataclass
class Split:
    """An outer fold. `everything` has the training rows, which alone made the vocabulary, and then the `test` rows."""

    everything: TrainingSet
    training: TrainingSet
    test: np.ndarray
    names: np.ndarray
    view_names: list[str]


@lru_cache(maxsize=1)
def prepare_corpus(dataset: Dataset, preset: str) -> tuple[Documents, TrainingSet]:
    """What no fold changes: the words, the classes and the groups of copies."""
    documents, text = dataset.documents.analyzed(TEXT_PRESETS[preset].analyzer), TEXT_PRESETS[preset]
    labels = encode_labels(np.arange(len(documents)), dataset.labels)
    return documents, prepare(documents, labels, group_pairs(None, 0), text, choose_backend("cpu")).rows


@lru_cache(maxsize=1)
def split(dataset: Dataset, settings: StudySettings, seed: int, fold: int) -> Split:
    (documents, rows), backend = prepare_corpus(dataset, settings.preset), choose_backend(settings.backend)
    held = assign_folds(rows.classes, rows.groups, FOLDS, seed) == fold
    train, test = np.flatnonzero(~held), np.flatnonzero(held)
    text, _ = fit_text(documents.take(train), TEXT_PRESETS[settings.preset])
    vectorizer, seen, _ = fit_views(documents.take(train), text, backend)
    unseen = vectorizer.transform(documents.take(test), backend)
    views = [sparse.vstack(parts, format="csr") for parts in zip(seen, unseen, strict=True)]
    # Class weights and ties must not know the test rows' labels, and no method is timed with the distances.
    sizes, order = np.bincount(rows.classes[train], minlength=len(rows.sizes)), np.concatenate([train, test])
    everything = TrainingSet(views, rows.classes[order], rows.groups[order], sizes, backend)
    training = everything.subset(np.arange(len(train)))
    _ = everything.distances, training.distances
    return Split(everything, training, test, np.unique(dataset.labels), vectorizer.names)


def forget() -> None:
    prepare_corpus.cache_clear()
    split.cache_clear()


def check(dataset: Dataset, settings: StudySettings) -> None:
    _, rows = prepare_corpus(dataset, settings.preset)
    if large_classes(rows).sum() < 2 or len(np.unique(rows.groups)) < 2 * FOLDS:
        raise InputError(
            f"Nested cross-validation needs two classes with {FOLDS} different documents each, which {dataset.name} "
            "lacks."
        )
    memory_budget.check_all_distances(dataset.name, len(rows), len(rows.views), choose_backend(settings.backend))


def run(cell: Cell) -> Outcome:
    fold = split(cell.dataset, cell.settings, cell.seed, cell.fold)
    recorder = Recorder(cell, choose_backend("cpu"))  # the host looks trials up, so the swarm stays there
    predicted, values = _tuned(cell, fold, recorder) if cell.method.searches else _untuned(cell, fold)
    scores: Mapping[str, Any] = class_scores(cell.dataset.labels[fold.test], fold.names[predicted])
    return recorder.outcome({name: scores[name] for name in SCORES} | values, fold.names[predicted], fold.test)


def _untuned(cell: Cell, fold: Split) -> tuple[np.ndarray, dict[str, Any]]:
    views, seen = fold.everything.views, len(fold.training)
    vectors = sparse.hstack(views, format="csr") / np.sqrt(len(views))
    stopwatch = Stopwatch()
    model = BASELINES[cell.method.name](cell.seed).fit(vectors[:seen], fold.training.classes)
    return model.predict(vectors[seen:]), stopwatch.read()


def _tuned(cell: Cell, fold: Split, recorder: Recorder) -> tuple[np.ndarray, dict[str, Any]]:
    rows, seen, preset = fold.everything, len(fold.training), PRESETS[cell.settings.preset]
    space = replace(preset.space, views=len(rows.views))
    tuning = replace(preset, space=space, swarm=replace(preset.swarm, seed=cell.seed))
    is_test = (np.arange(len(rows)) >= seen).astype(int)
    fitter = KernelFitter(rows, tuning, has_distances=True)
    svm_values = partial(fitter.held_out, fold=is_test, folds=np.array([1]))
    svm_values(space.parameters(space.first_guess()))  # loads the kernels, which the first method must not pay for
    stopwatch, profile_values = Stopwatch(), np.zeros((len(rows), len(rows.sizes)), np.float32)
    if space.profiles:
        test_views = [view[seen:] for view in rows.views]
        profile_values[seen:] = ProfileFitter(fold.training).fit(1.0).values(test_views, rows.backend)
    scored = fold.training.classes if cell.protocol == NESTED else rows.classes[seen:]
    own = cell.settings.fitness
    fitness = partial(_own_fitness, own.load(), scored, rows.backend) if own else None
    if cell.protocol == NESTED:
        objective = cross_validation(fold.training, np.arange(seen), tuning, Watch(), "Tuning", fitness)
    else:
        objective = _on_the_test_fold(fold, tuning, profile_values, fitness)

    recorder.search(preset.swarm, space.dimensions, objective, partial(_describe, space, fold.view_names))
    best, _ = objective.best()
    unconverged = sum(not trial.converged for trial in objective.trials.values())
    facts = {"trials_solved": len(objective.trials), "unconverged_trials": unconverged}
    values = svm_values(best) + best.profile_weight * profile_values[seen:]
    return values.argmax(axis=1), stopwatch.read() | facts | _columns(best, space, fold.view_names)


def _on_the_test_fold(
    fold: Split, tuning: Tuning, profile_values: np.ndarray, own: Objective | None
) -> CrossValidation:
    """The paper's protocol: a trial trains on all the training rows, and is scored on the test rows."""
    rows, seen = fold.everything, len(fold.training)
    judged = judged_classes(fold.training) & np.isin(np.arange(len(rows.sizes)), rows.classes[seen:])
    fitness = own or Fitness(tuning.metric, rows, slice(seen, None), tuning.soft_votes, judged)
    solver, one_fold = SOLVERS[tuning.solver](rows, (np.arange(len(rows)) < seen)[None]), np.zeros(len(rows), int)
    return CrossValidation(
        tuning.space, solver, one_fold, profile_values, lambda values: fitness(values[:, seen:]), Watch()
    )


def _own_fitness(fitness: Callable[..., float], truth: np.ndarray, backend: Backend, values: Array) -> Array:
    predictions = backend.to_host(values.argmax(axis=2))
    scores = np.array([fitness(truth.copy(), predicted) for predicted in predictions], float)
    if scores.ndim != 1:
        raise InputError("A fitness for `compare train` must return one number.")
    return backend.to_device(np.where(np.isnan(scores), -np.inf, scores))


def _describe(space: Space, views: list[str], points: np.ndarray) -> dict[str, np.ndarray]:
    trials = [_columns(space.parameters(point), space, views) for point in space.snap(points)]
    return {name: np.array([trial[name] for trial in trials]) for name in trials[0]}


def _columns(trial: Parameters, space: Space, views: list[str]) -> dict[str, float]:
    if space.only_kernel:
        return {"C": trial.C, "gamma": trial.gamma, "sigma": (2 * trial.gamma) ** -0.5}
    return trial.scalars() | {f"{view}_weight": weight for view, weight in zip(views, trial.view_weights, strict=True)}


JOB = Job(
    name="train",
    swarms={name: preset.swarm for name, preset in PRESETS.items()},
    optimizers=("ifoa", "foa", "pso", "beetle", "random"),
    baselines=tuple(BASELINES),
    protocols=(NESTED, OPTIMISTIC),
    folds=FOLDS,
    scores=SCORES,
    costs=("iterations_to_converge", "evaluations_to_converge", "trials_solved", "seconds"),
    check=check,
    run=run,
    forget=forget,
)
