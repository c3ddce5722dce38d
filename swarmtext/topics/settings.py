"""A clustering's options as a user gives them, and the frozen settings that they resolve to. The presets live here."""

from dataclasses import dataclass, field
from typing import Any

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Backend
from swarmtext.engine.optimizers.mayfly import Mayfly
from swarmtext.engine.settings import Swarm, SwarmOptions, recorded_options, resolve_swarm
from swarmtext.errors import InputError, check_choice, check_count
from swarmtext.text.settings import TextOptions, TextSettings, resolve_text

MOST_CLUSTERS, MOST_MASKS = 500, 4096
# Each preset's method, and its swarm.
PRESETS = {
    "default": ("consensus", Swarm(Mayfly, population=20, iterations=60)),
    "paper": ("mad", Swarm(Mayfly, population=40, iterations=500, paper=True)),
}


@dataclass(eq=False, repr=False)
class SelectionOptions(SwarmOptions):
    n_clusters: int | None = None
    optimizer: Any = field(default="mayfly", kw_only=True)


@dataclass(eq=False, repr=False)
class TopicOptions(TextOptions, SelectionOptions):
    pass


@dataclass(frozen=True)
class TopicSettings:
    k: int | None
    method: str
    text: TextSettings
    swarm: Swarm
    backend: Backend = field(repr=False)  # the rest of the repr identifies a fit's checkpoints
    options: dict[str, Any]


def topic_settings(options: TopicOptions) -> TopicSettings:
    check_count("k, the number of clusters,", options.n_clusters, 1)
    check_choice("preset", options.preset, PRESETS)
    method, preset = PRESETS[options.preset]
    swarm, text = resolve_swarm(options, preset), resolve_text(options, options.preset)
    if swarm.population > MOST_MASKS:
        raise InputError(f"population can be at most {MOST_MASKS:,}; got {swarm.population:,}.")
    if text.encoder and method == "mad":
        raise InputError("The paper's pipeline has no encoder. Drop the encoder or the preset.")
    backend = choose_backend(options.backend)
    return TopicSettings(options.n_clusters, method, text, swarm, backend, recorded_options(options, swarm))


def check_k(k: int | None, distinct: int, which: str = "") -> None:
    """`which` says in what sense the documents are distinct."""
    if k is not None and k > distinct:
        raise InputError(f"k is {k:,}, but the number of distinct documents{which} is only {distinct:,}.")
    if k is not None and k > MOST_CLUSTERS:
        raise InputError(f"k can be at most {MOST_CLUSTERS:,}; got {k:,}.")
    if distinct < 2:
        raise InputError(f"The number of distinct documents{which} is {distinct}; clustering needs at least two.")
