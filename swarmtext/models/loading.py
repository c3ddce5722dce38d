"""Opens a stored model of either kind."""

from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.model_file import model_path, read_model
from swarmtext.models.checks import check_router, check_topics
from swarmtext.routing.model import Router
from swarmtext.topics.model import Topics


def load_model(path: str | Path) -> Router | Topics:
    state = read_model(path)
    try:
        model = (Router if state["kind"] == Router.kind else Topics).from_state(state)
        if isinstance(model, Router):
            check_router(model)
        else:
            check_topics(model)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{model_path(path)} is damaged: part of the model is missing or malformed.") from error
    return model
