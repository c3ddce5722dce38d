"""A router's options as a user gives them, and the frozen settings that they resolve to. The presets live here."""

from dataclasses import dataclass, field, replace
from typing import Any

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Backend
from swarmtext.engine.optimizers.ifoa import ImprovedFruitFly
from swarmtext.engine.settings import Swarm, SwarmOptions, recorded_options, resolve_swarm
from swarmtext.errors import check_choice
from swarmtext.routing.confidence import check_precision
from swarmtext.routing.fitness import METRICS
from swarmtext.routing.solvers import SEARCH_TOLERANCE, SOLVERS
from swarmtext.routing.space import Space
from swarmtext.text.settings import TextOptions, TextSettings, resolve_text


@dataclass(kw_only=True, eq=False, repr=False)
class TuningOptions(SwarmOptions):
    optimizer: Any = "ifoa"
    metric: str | None = None
    solver: str = "auto"


@dataclass(kw_only=True, eq=False, repr=False)
class RouterOptions(TextOptions, TuningOptions):
    precision: float | None = None


@dataclass(frozen=True)
class Tuning:
    """How an SVM is tuned. The defaults are the default preset, for a matrix that may hold anything."""

    space: Space = Space(profiles=True)
    swarm: Swarm = Swarm(ImprovedFruitFly, population=8, iterations=12)
    patience: int | None = 4  # generations without a gain, after which the search stops
    evaluations: int | None = None  # an exact budget, in place of the iterations
    guesses: int | None = 1  # how many of the space's the swarm starts from; None is all
    quick_past: int | None = None  # rows
    # The best settings hardly move past this many rows, while a trial's cost grows with their square.
    most_rows: int | None = 3000
    metric: str = "macro_f1"
    soft_votes: bool = True
    tolerance: float = SEARCH_TOLERANCE  # of trials and reported scores; the model's own is a tenth of it
    solver: str = "batched"
    final_solver: str = "batched"

    def sized_for(self, rows: int) -> "Tuning":
        """On many texts one of the guesses is near the best, and a long, exact search gains nothing on new rows."""
        if self.quick_past is None or rows <= self.quick_past:
            return self
        return replace(self, swarm=replace(self.swarm, iterations=3), guesses=None, most_rows=2000, tolerance=0.1)


PRESETS = {
    "default": Tuning(),
    "paper": Tuning(
        Space(only_kernel=True),
        Swarm(ImprovedFruitFly, population=20, iterations=200, paper=True),
        patience=None,
        guesses=0,
        most_rows=None,
        metric="macro_precision",
        soft_votes=False,
    ),
}
TEXT_TUNINGS = PRESETS | {"default": Tuning(quick_past=1500)}


@dataclass(frozen=True)
class RouterSettings:
    text: TextSettings
    tuning: Tuning
    precision: float | None
    backend: Backend = field(repr=False)  # the rest of the repr identifies a fit's checkpoints
    options: dict[str, Any]


def router_settings(options: RouterOptions, presets: dict[str, Tuning] = TEXT_TUNINGS) -> RouterSettings:
    check_choice("preset", options.preset, presets)
    preset = presets[options.preset]
    metric = preset.metric if options.metric is None else options.metric
    check_choice("metric", metric, METRICS)
    check_choice("solver", options.solver, ("auto", *SOLVERS))
    check_precision(options.precision)
    swarm, text = resolve_swarm(options, preset.swarm), resolve_text(options, options.preset)
    backend, solver = choose_backend(options.backend), "batched" if options.solver == "auto" else options.solver
    tuning = replace(
        preset,
        swarm=swarm,
        patience=None if options.iterations else preset.patience,
        quick_past=None if options.iterations else preset.quick_past,
        metric=metric,
        solver=solver,
        final_solver="library" if options.solver == "auto" and backend.library == "cuML" else solver,
    )
    precision = None if options.precision is None else float(options.precision)
    return RouterSettings(text, tuning, precision, backend, recorded_options(options, swarm))
