"""Swarm optimisation for text: topics from unlabelled documents, routers from labelled ones."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command line starts without importing scikit-learn.
_HOMES = {
    "InputError": "swarmtext.errors",
    "MayflySelector": "swarmtext.topics.estimators",
    "Optimizer": "swarmtext.engine.optimizers.base",
    "SwarmClassifier": "swarmtext.routing.estimators",
    "SwarmClusterer": "swarmtext.topics.estimators",
    "SwarmSVC": "swarmtext.routing.estimators",
    "Watch": "swarmtext.engine.watch",
    "connect": "swarmtext.remote.connection",
    "load": "swarmtext.jobs.models",
    "minimize": "swarmtext.engine.minimizing",
    "read_corpus": "swarmtext.files.corpus",
}
__all__ = [*_HOMES, "__version__"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("swarmtext")
    if name not in _HOMES:
        raise AttributeError(f"module 'swarmtext' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
