"""Swarm optimisation for text: topics from unlabelled documents, routers from labelled ones."""

from importlib import import_module
from typing import Any

# Names load on first use, so that the command line starts without importing scikit-learn.
_HOMES = {
    "InputError": "swarmtext.errors",
    "MayflySelector": "swarmtext.estimators.selector",
    "SwarmClassifier": "swarmtext.estimators.classifier",
    "SwarmClusterer": "swarmtext.estimators.clusterer",
    "SwarmSVC": "swarmtext.estimators.svc",
    "connect": "swarmtext.remote.connection",
    "load": "swarmtext.estimators.loading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'swarmtext' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
