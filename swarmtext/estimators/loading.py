"""Opens a stored model as a fitted estimator."""

from pathlib import Path

from swarmtext.estimators.classifier import SwarmClassifier
from swarmtext.estimators.clusterer import SwarmClusterer
from swarmtext.models.loading import load_model
from swarmtext.routing.model import Router


def load(path: str | Path) -> SwarmClassifier | SwarmClusterer:
    """`path` is a model file, or the folder of a `train` or `cluster` run."""
    model = load_model(path)
    return SwarmClassifier.from_model(model) if isinstance(model, Router) else SwarmClusterer.from_model(model)
