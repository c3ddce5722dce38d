"""What every search is given: the options as a user gives them, and the swarm that they resolve to."""

import json
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any

from swarmtext.backends.base import Array, Backend
from swarmtext.engine.optimizers.base import Optimizer
from swarmtext.engine.optimizers.registry import find_optimizer, optimizer_name, paper_version
from swarmtext.errors import InputError, check_count


@dataclass(kw_only=True, eq=False, repr=False)
class SwarmOptions:
    """An estimator inherits its options, and scikit-learn finds its parameters in their `__init__`."""

    optimizer: Any
    population: int | None = None
    iterations: int | None = None
    preset: str = "default"
    backend: str = "auto"
    random_state: Any = 0


@dataclass(frozen=True)
class Swarm:
    optimizer: type[Optimizer]
    population: int
    iterations: int
    seed: int = 0
    paper: bool = False  # whether the optimiser follows its paper

    def launch(self, dimensions: int, backend: Backend, start: Array | None = None) -> Optimizer:
        sizes = dimensions, self.population, self.iterations
        kind = paper_version(self.optimizer) if self.paper else self.optimizer
        optimizer = kind(*sizes, seed=self.seed, xp=backend.xp, start=start, paper=self.paper)
        optimizer.fused = backend.fused  # not an argument, since users' optimisers may have their own `__init__`
        return optimizer


def resolve_swarm(options: SwarmOptions, preset: Swarm) -> Swarm:
    check_count("population", options.population, 2)
    check_count("iterations", options.iterations, 1)
    return replace(
        preset,
        optimizer=find_optimizer(options.optimizer, preset.optimizer.binary),
        population=options.population or preset.population,
        iterations=options.iterations or preset.iterations,
        seed=seed_of(options.random_state),
    )


def seed_of(random_state: Any) -> int:
    """None, or a `RandomState`, gives a fresh one, which the summary reports."""
    if not isinstance(random_state, Integral):
        from sklearn.utils import check_random_state

        return int(check_random_state(random_state).randint(2**31 - 1))
    if not 0 <= int(random_state) < 2**32:
        raise InputError(f"The seed must lie between 0 and {2**32 - 1}; got {random_state}.")
    return int(random_state)


def given_options(options: SwarmOptions, kind: type) -> dict[str, Any]:
    return {field.name: getattr(options, field.name) for field in fields(kind)}


def recorded_options(options: SwarmOptions, swarm: Swarm) -> dict[str, Any]:
    """The options as JSON can hold them, for a model and its summary."""
    values = given_options(options, type(options))
    values |= {"optimizer": optimizer_name(options.optimizer), "random_state": swarm.seed}
    # A model runs on any backend, and its analyzer holds the word lists.
    kept = sorted(values.keys() - {"backend", "dictionary", "stop_words"})
    as_json = json.dumps([values[name] for name in kept], default=lambda value: getattr(value, "item", value.__str__)())
    return dict(zip(kept, json.loads(as_json), strict=True))
