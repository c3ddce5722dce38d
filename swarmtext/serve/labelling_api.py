"""The routes of the labelling page. Only the page that this process served can read texts or give answers."""

import secrets
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, Response
from pydantic import BaseModel, Field

from swarmtext.errors import InputError
from swarmtext.jobs.labelling import Action, Labelling
from swarmtext.messages import in_each_language, translatable
from swarmtext.report.rendering import render
from swarmtext.report.terminal import summary_json
from swarmtext.serve.api import LOOPBACK_NAMES, RequireToken

_LONGEST_LABEL, _MOST_BYTES = 500, 2**16
_PRIVATE = {"Cache-Control": "no-store", "X-Frame-Options": "DENY", "X-Content-Type-Options": "nosniff"}


class Key(BaseModel):
    turn: int
    action: Action
    label: str = Field("", max_length=_LONGEST_LABEL)


def create_labelling_app(labelling: Labelling) -> FastAPI:
    token = secrets.token_urlsafe()
    page = render("label.html", "swarmtext.serve", {"token": token}, longest=_LONGEST_LABEL)
    app = FastAPI(openapi_url=None, max_body_size=_MOST_BYTES, telemetry={"logs": False})
    app.add_middleware(RequireToken, token=token)
    # Another site cannot read the token from the page, unless it points its own name at this address.
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=list(LOOPBACK_NAMES), www_redirect=False)

    def reply(status: int = 200, **more: Any) -> Response:
        state = labelling.state() | more
        state["error"] = state["error"] and in_each_language(state["error"])
        return Response(summary_json(state, ascii_only=True), status, _PRIVATE, "application/json")

    @app.get("/")
    def show_page() -> HTMLResponse:
        return HTMLResponse(page, headers=_PRIVATE)

    @app.post("/state")
    def state() -> Response:
        return reply()

    @app.post("/act")
    def act(key: Key) -> Response:
        try:
            is_done = labelling.act(key.turn, key.action, key.label)
        except (InputError, OSError) as error:
            return reply(400, error=translatable("Not saved. {reason}", reason=error.args[-1]))
        return (
            reply()
            if is_done
            else reply(409, error=translatable("That key was for an earlier text, so it changed nothing."))
        )

    return app
