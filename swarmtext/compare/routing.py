"""The fruit fly paper's comparison: each optimiser tunes an RBF SVM, beside classifiers at their default settings."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Array
from swarmtext.compare.cells import NESTED, OPTIMISTIC, Cell, Dataset, Job, Outcome, Settings
from swarmtext.compare.recording import Recorder, Stopwatch
from swarmtext.compare.splits import Split, forget, prepare, split
from swarmtext.errors import InputError
from swarmtext.routing.fitness import Fitness, judged_classes, large_classes
from swarmtext.routing.kernel import KernelFitter
from swarmtext.routing.metrics import class_scores
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.profiles import ProfileFitter
from swarmtext.routing.solvers import BatchedSolver
from swarmtext.routing.space import Space, text_space
from swarmtext.routing.tuning import FOLDS, PAPER_SIZE, CrossValidation, Tuning

BASELINES: dict[str, Callable[[int], Any]] = {
    "default SVM": lambda seed: SVC(),
    "logistic regression": lambda seed: LogisticRegression(),
    "KNN": lambda seed: KNeighborsClassifier(),
    "naive Bayes": lambda seed: MultinomialNB(),
    "random forest": lambda seed: RandomForestClassifier(random_state=seed),
}
SCORES = ("macro_precision", "macro_recall", "macro_f1", "accuracy")
_MATRICES_A_VIEW, _WORKING_MATRICES = 3, 2  # of float32 distances: all rows, the training rows, and a copy


def check(dataset: Dataset, settings: Settings) -> None:
    corpus = prepare(dataset, settings.paper)
    large = large_classes(corpus.classes, corpus.groups, len(corpus.names))
    if large.sum() < 2 or len(np.unique(corpus.groups)) < 2 * FOLDS:
        raise InputError(
            f"Nested cross-validation needs two classes with {FOLDS} different documents each, which {dataset.name} "
            "lacks."
        )
    matrices = _MATRICES_A_VIEW * corpus.views + _WORKING_MATRICES
    needed, free = 4 * matrices * len(corpus.classes) ** 2, choose_backend(settings.backend).free_memory()
    if needed > free:
        raise InputError(
            f"The distances between the {len(corpus.classes):,} documents of {dataset.name} need "
            f"{needed / 1e9:.1f} GB, and {free / 1e9:.1f} GB is free. Compare on a sample of it."
        )


def run(cell: Cell) -> Outcome:
    fold = split(cell.dataset, cell.settings, cell.seed, cell.fold)
    recorder = Recorder(cell, choose_backend("cpu"))  # the host looks trials up, so the swarm stays there
    predicted, values = _tuned(cell, fold, recorder) if cell.method.searches else _untuned(cell, fold)
    scores = class_scores(cell.dataset.labels[fold.test], fold.names[predicted])
    return recorder.outcome({name: scores[name] for name in SCORES} | values, fold.names[predicted], fold.test)


def _untuned(cell: Cell, fold: Split) -> tuple[np.ndarray, dict[str, Any]]:
    views, seen = fold.everything.views, len(fold.training)
    vectors = sparse.hstack(views, format="csr") / np.sqrt(len(views))
    stopwatch = Stopwatch()
    model = BASELINES[cell.method.name](cell.seed).fit(vectors[:seen], fold.training.classes)
    return model.predict(vectors[seen:]), stopwatch.read()


def _tuned(cell: Cell, fold: Split, recorder: Recorder) -> tuple[np.ndarray, dict[str, Any]]:
    rows, seen, paper = fold.everything, len(fold.training), cell.settings.paper
    space = text_space(len(rows.views), paper)
    is_test = (np.arange(len(rows)) >= seen).astype(int)
    svm_values = partial(KernelFitter(rows, "batched").held_out, fold=is_test, folds=np.array([1]))
    svm_values(space.parameters(space.first_guess()))  # loads the kernels, which the first method must not pay for
    stopwatch = Stopwatch()
    profile_values = np.zeros((len(rows), rows.class_count), np.float32)
    if space.profiles:
        profile_values[seen:] = (
            ProfileFitter(fold.training).fit(1.0).values([v[seen:] for v in rows.views], rows.backend)
        )
    tuning = Tuning(space, metric="macro_precision" if paper else "macro_f1", seed=cell.seed)
    if cell.protocol == NESTED:
        objective, scored = CrossValidation(fold.training, fold.groups, tuning), slice(seen)
    else:
        objective, scored = _on_the_test_fold(fold, tuning, profile_values), slice(seen, None)
    if cell.settings.fitness:
        objective.fitness = partial(_own_fitness, cell.settings.fitness.load(), rows, scored)  # type: ignore[assignment]

    recorder.search(space.dimensions, False, objective, partial(_describe, space, fold.view_names))
    best, _ = objective.best()
    unconverged = sum(not trial.converged for trial in objective.trials.values())
    facts = {"trials_solved": len(objective.trials), "unconverged_trials": unconverged}
    values = svm_values(best) + best.profile_weight * profile_values[seen:]
    return values.argmax(axis=1), stopwatch.read() | facts | _columns(best, paper, fold.view_names)


def _on_the_test_fold(fold: Split, tuning: Tuning, profile_values: np.ndarray) -> CrossValidation:
    """The paper's protocol: a trial trains on all the training rows, and is scored on the test rows."""
    rows, seen = fold.everything, len(fold.training)
    judged = judged_classes(fold.training.classes, fold.groups, rows.class_count)
    judged &= np.isin(np.arange(rows.class_count), rows.classes[seen:])
    fitness = Fitness(tuning.metric, rows.classes[seen:], judged, rows.backend, soft=not tuning.space.paper)
    objective = CrossValidation(rows, np.arange(len(rows)), tuning)
    objective.solver = BatchedSolver(rows, (np.arange(len(rows)) < seen)[None])
    objective.profile_values = rows.backend.to_device(profile_values)
    objective.fold = rows.backend.xp.zeros(len(rows), int)
    objective.fitness = lambda values: fitness(values[:, seen:])  # type: ignore[assignment]
    return objective


def _own_fitness(
    fitness: Callable[[np.ndarray, np.ndarray], float], rows: TrainingSet, scored: slice, values: Array
) -> Array:
    predictions = rows.backend.to_host(values[:, scored].argmax(axis=2))
    scores = np.array([fitness(rows.classes[scored].copy(), predicted) for predicted in predictions], float)
    if scores.ndim != 1:
        raise InputError("A fitness for `compare train` must return one number.")
    return rows.backend.to_device(np.where(np.isnan(scores), -np.inf, scores))


def _describe(space: Space, views: list[str], points: np.ndarray) -> dict[str, np.ndarray]:
    trials = [_columns(space.parameters(point), space.paper, views) for point in space.snap(points)]
    return {name: np.array([trial[name] for trial in trials]) for name in trials[0]}


def _columns(trial: Parameters, paper: bool, views: list[str]) -> dict[str, float]:
    if paper:
        return {"C": trial.C, "gamma": trial.gamma, "sigma": (2 * trial.gamma) ** -0.5}
    columns = trial._asdict()
    weights = {f"{view}_weight": weight for view, weight in zip(views, columns.pop("view_weights"), strict=True)}
    return columns | weights


JOB = Job(
    name="train",
    binary=False,
    optimizers=("ifoa", "foa", "pso", "beetle", "random"),
    baselines=tuple(BASELINES),
    protocols=(NESTED, OPTIMISTIC),
    folds=FOLDS,
    population=PAPER_SIZE[0],
    iterations=PAPER_SIZE[1],
    scores=SCORES,
    costs=("iterations_to_converge", "evaluations_to_converge", "trials_solved", "seconds"),
    check=check,
    run=run,
    forget=forget,
)
