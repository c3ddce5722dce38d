"""What `SwarmSVC` and `SwarmClassifier` share: their settings and labels, checked and handed to the engine."""

from collections.abc import Iterable
from numbers import Number
from typing import Any

import numpy as np

from swarmtext.engine.optimizers.registry import find_optimizer
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError, check_choice, check_count
from swarmtext.estimators.inputs import as_seed, as_texts
from swarmtext.routing.folds import equal_pairs
from swarmtext.routing.metrics import METRICS
from swarmtext.routing.problem import Parameters, TrainingSet
from swarmtext.routing.solvers import SOLVERS
from swarmtext.routing.space import Space
from swarmtext.routing.training import Training
from swarmtext.routing.tuning import Tuning

_KINDS: dict[str, Any] = {"text": str, "truth values": (bool, np.bool_), "numbers": Number}


def check_settings(estimator: Any) -> None:
    if estimator.metric is not None:
        check_choice("metric", estimator.metric, METRICS)
    check_choice("solver", estimator.solver, ("auto", *SOLVERS))
    check_choice("preset", estimator.preset, ("default", "paper"))
    check_count("population", estimator.population, 2)
    check_count("iterations", estimator.iterations, 1)
    find_optimizer(estimator.optimizer, binary=False)


def start_training(
    estimator: Any, rows: TrainingSet, groups: np.ndarray, space: Space, data: Any, watch: Watch
) -> Training:
    """`data` is what `rows` were made from."""
    automatic, seed = estimator.solver == "auto", as_seed(estimator.random_state)
    tuning = Tuning(
        space,
        find_optimizer(estimator.optimizer, binary=False),
        estimator.population,
        estimator.iterations,
        metric=estimator.metric or ("macro_precision" if space.paper else "macro_f1"),
        solver="batched" if automatic else estimator.solver,
        seed=seed,
        watch=watch.tied_to(estimator.get_params(), seed, data, rows.classes.tolist(), groups.tolist()),
    )
    return Training(rows, groups, tuning, "library" if automatic and rows.backend.library == "cuML" else None)


def check_one_kind(labels: Iterable[Any]) -> None:
    """NumPy would turn 1 beside "a" into "1", and True beside 2 into 1."""
    examples = {_kind(kind): label for kind, label in {type(label): label for label in labels}.items()}
    if len(examples) > 1:
        mixed = " and ".join(f"{kind}, such as {label!r}," for kind, label in examples.items()).rstrip(",")
        raise InputError(f"The labels mix {mixed}. Make them all of one type.")


def _kind(kind: type) -> str:
    return next((name for name, types in _KINDS.items() if issubclass(kind, types)), kind.__name__)


def encode_classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    names, classes = np.unique(labels, return_inverse=True)
    if len(names) < 2:
        raise InputError(f"The labels hold only one class, {names.tolist()[0]!r}. Training needs at least two.")
    return names, classes.astype(np.int32)


def group_links(groups: Any, count: int) -> np.ndarray:
    """Links between rows that share a group. A blank group links nothing."""
    if groups is None:
        return np.empty((2, 0), np.intp)
    names = np.array(as_texts(groups))
    if len(names) != count:
        raise InputError(f"There are {count} rows but {len(names)} groups.")
    return equal_pairs(names)[:, names != ""]


def describe_parameters(parameters: Parameters) -> dict[str, Any]:
    return {name: value for name, value in parameters._asdict().items() if name != "view_weights"}
