"""Opens a stored model of either kind."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarmtext.backends import prediction_backend
from swarmtext.errors import InputError
from swarmtext.files.model_file import MODEL_NAME, model_path, read_model
from swarmtext.jobs.topic_names import summary_in, with_listed_names
from swarmtext.routing.model import Router, load_router
from swarmtext.text.documents import Documents
from swarmtext.topics.model import Topics, load_topics

if TYPE_CHECKING:
    from swarmtext.routing.estimators import SwarmClassifier
    from swarmtext.topics.estimators import SwarmClusterer

Model = Router | Topics


def load_model(path: str | Path) -> Model:
    return _model_of(read_model(path), path)


def _model_of(state: dict[str, Any], path: str | Path) -> Model:
    try:
        return load_router(state) if state["kind"] == Router.kind else load_topics(state)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{model_path(path)} is damaged: part of the model is missing or malformed.") from error


def load_named(path: str | Path) -> Model:
    return _named(load_model(path), path)


def _named(model: Model, path: str | Path) -> Model:
    """Topics take the names in their run's names.csv."""
    return with_listed_names(model, path) if isinstance(model, Topics) else model


def load(path: str | Path) -> "SwarmClassifier | SwarmClusterer":
    """A fitted estimator, from a model file or from the folder of a run, whose summary.json becomes `summary_`."""
    from swarmtext.routing.estimators import SwarmClassifier
    from swarmtext.topics.estimators import SwarmClusterer

    state, file = read_model(path), model_path(path)
    model = _named(_model_of(state, path), path)
    summary = state.get("summary") or (summary_in(file.parent) if file.name == MODEL_NAME else None)
    return (SwarmClassifier if isinstance(model, Router) else SwarmClusterer).from_model(model, summary)


class Predictor:
    """A model and its backend. Under `auto`, that becomes a GPU once enough has been read."""

    def __init__(self, model: Model, backend: str) -> None:
        self.model, self.backend = model, prediction_backend(backend)
        self._asked, self._rows, self._characters = backend, 0, 0

    def prepare_for(self, documents: Documents) -> None:
        documents.check_kind(self.model.takes_counts)
        self._rows += len(documents)
        self._characters += int(documents.sizes().sum())
        self.backend = prediction_backend(self._asked, self._rows, self._characters)
