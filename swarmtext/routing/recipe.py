"""Training a router, from top to bottom. The estimators and `train` call this, and `compare` calls its steps."""

import time
from dataclasses import dataclass, replace

import numpy as np

from swarmtext.backends.base import Array
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.routing.confidence import fit_thresholds
from swarmtext.routing.fitters import Fit
from swarmtext.routing.folds import connected_groups, equal_pairs
from swarmtext.routing.model import Router
from swarmtext.routing.neighbours import fit_neighbours
from swarmtext.routing.preparation import Labels
from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.settings import RouterSettings
from swarmtext.routing.summary import RouterSummary, Suspect, conflicting_rows, summarize, suspect_rows
from swarmtext.routing.training import HeldOut, plan_training
from swarmtext.routing.tuning import Tuned
from swarmtext.routing.unlabelled import prepare_with_pool
from swarmtext.text.documents import Documents

_MATRIX_MOST_GAMMA = 4  # as a power of two: a few dense features can want a narrower kernel than text ever does


@dataclass(frozen=True)
class RouterFit:
    """Rows are numbered as they were given."""

    model: Router
    summary: RouterSummary
    search: Tuned
    held_out: HeldOut
    suspects: list[Suspect]  # rows whose label looks wrong, worst first
    conflicts: list[list[int]]  # sets of rows with one text and several labels
    copies: np.ndarray  # equal for copies of one text, and -1 for a row that was left out
    stands_for: np.ndarray  # what each labelled row counts for in the scores
    boilerplate: list[tuple[str, int]]  # the commonest passages that were left out, each with its number of texts


def fit_router(
    given: Documents, labels: Labels, grouped: np.ndarray, settings: RouterSettings, watch: Watch
) -> RouterFit:
    """`grouped` holds pairs of rows, shape (2, pairs), that must stay in one fold."""
    began, used, classes = time.monotonic(), labels.rows, labels.classes
    watch = watch.tied_to(settings, given, *labels._replace(names=labels.names.tolist()), grouped)

    # Turn the documents into vectors, and find the rows that must stay in one fold.
    with watch.stage("Preparing the texts"):
        prepared, pool_notes = prepare_with_pool(given, labels, grouped, settings)
        rows, copies = prepared.rows, prepared.copies
        if len(np.unique(rows.groups)) < 2:
            raise InputError(
                "Every row is in one group, or has the same text, so no row is left to check on. "
                "Groups that share a text count as one."
            )

    # Tune the SVM, score each row with one that was neither tuned nor trained on it, and fit the final one.
    tuning = replace(settings.tuning, space=replace(settings.tuning.space, views=len(rows.views)))
    with settings.backend.single_threaded():
        training = plan_training(rows, tuning, watch)
        search = training.tune()
        neighbours, near = fit_neighbours(rows, copies)
        held_out = training.nested_cross_validation(search, near, copies)
        search = search._replace(parameters=search.parameters._replace(**held_out.blend))
        judge, novelty = training.calibrate(search.parameters, near, copies, held_out.judge_weights)
        fit = training.fit(search.parameters)

    # Decide which rows a person should review: unfamiliar ones, and those too doubtful for the precision asked for.
    thresholds = fit_thresholds(held_out.confidence, held_out.right, copies, ~held_out.unfamiliar, rows.stands_for)

    given_out = dict.fromkeys(rows.targets.classes, 0.0)
    for label, weight in zip(held_out.predicted, rows.stands_for.tolist(), strict=True):
        for name in rows.targets.classes_of(label):
            given_out[name] += weight
    model = Router(
        vectorizer=prepared.vectorizer,
        classes=rows.targets.classes,
        scheme=labels.scheme,
        svm=fit.svm,
        profiles=training.fit_profiles(search.parameters),
        neighbours=neighbours,
        judge=judge,
        level_inverse_temperatures=held_out.level_inverse_temperatures,
        novelty=novelty,
        thresholds=thresholds,
        precision=None,
        threshold=None,
        trained_on=np.unique(prepared.fingerprints),
        class_shares=np.array(list(given_out.values())) / sum(given_out.values()),
        review_rate=float(np.average(held_out.unfamiliar, weights=rows.stands_for)),
        documents=len(used),
        settings=settings.options,
    ).at_precision(settings.precision)
    summary = summarize(model, prepared, training, search, fit, held_out, began)
    summary = replace(summary, notes=[*pool_notes, *summary.notes])
    all_copies = np.full(len(given), -1)
    all_copies[used] = copies
    conflicts = [used[members].tolist() for members in conflicting_rows(prepared.fingerprints, classes)]
    suspects, passages = suspect_rows(held_out, labels), prepared.cleaning.passages
    return RouterFit(model, summary, search, held_out, suspects, conflicts, all_copies, rows.stands_for, passages)


def fit_svm(
    matrix: Array, labels: Labels, grouped: np.ndarray, settings: RouterSettings, watch: Watch
) -> tuple[Fit, Tuned, float]:
    """The fit, its tuning and an inverse temperature, for a caller's float32 matrix. Equal rows stay in one fold."""
    watch = watch.tied_to(settings, matrix, labels.classes, labels.weights, grouped)
    signatures = matrix @ np.random.default_rng(0).random(matrix.shape[1])
    groups = connected_groups(len(signatures), equal_pairs(signatures), grouped)
    rows = replace(
        TrainingSet.of_matrix(matrix, labels.classes, groups, settings.backend), given_weights=labels.weights
    )
    space = settings.tuning.space
    gamma_range = space.gamma_range[0], _MATRIX_MOST_GAMMA
    space = replace(space, profiles=False, typical_distance=rows.typical_distance, gamma_range=gamma_range)
    with settings.backend.single_threaded():
        training = plan_training(rows, replace(settings.tuning, space=space), watch)
        search = training.tune()
        return training.fit(search.parameters), search, training.inverse_temperature(search.parameters)
