"""The routes of the service, who may call them, and a server that stops in a bounded time."""

import asyncio
import logging
import secrets
import socket
import time
import traceback
from importlib.metadata import version
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.types import ASGIApp, Receive, Scope, Send

from swarmtext.backends.base import Backend
from swarmtext.errors import InputError
from swarmtext.jobs.models import Model
from swarmtext.report.rendering import excerpt, render
from swarmtext.serve.backpressure import Backpressure
from swarmtext.serve.limits import MOST_BYTES, MOST_CHARACTERS, MOST_TEXTS
from swarmtext.serve.queue import AnswerQueue, with_id
from swarmtext.serve.schema import Answers, Health, Question, RouterAnswer, TopicAnswer

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_CLIENT_LEFT = 499  # a status that nobody receives
GRACE_SECONDS = 5.0  # Docker kills a container 10 s after asking it to stop


def create_app(
    model: Model, backend: Backend, token: str | None = None, host: str = "localhost", model_hash: str | None = None
) -> FastAPI:
    """Without a token, it answers only requests addressed to `host` or to a loopback name."""
    if model.takes_counts:
        raise InputError("This model was made from ARFF term counts, so it cannot be given texts to serve.")
    queue = AnswerQueue(model, backend)
    page = render(
        "try.html", "swarmtext.serve", {"longest": MOST_CHARACTERS}, kind=model.kind, needs_token=token is not None
    )
    app = FastAPIOffline(  # the documentation page then loads nothing from other hosts
        title="swarmtext",
        version=version("swarmtext"),
        description=f"A request may hold up to {MOST_TEXTS:,} texts and {MOST_BYTES // 2**20} MiB. "
        f"A text may have up to {MOST_CHARACTERS:,} characters, counted after Unicode normalisation (NFKC).",
        redoc_url=None,
        max_body_size=MOST_BYTES,
        exception_handlers={RequestValidationError: _refuse},
        telemetry={"logs": False},
    )
    app.add_middleware(Backpressure)
    if token is None:
        # A web page can point its own name at 127.0.0.1 and so read the answers, unless the name is checked.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK_NAMES, host], www_redirect=False)
    else:
        app.add_middleware(RequireToken, token=token)
    documented_token = [] if token is None else [Depends(HTTPBearer())]

    @app.post("/predict", response_model=RouterAnswer | TopicAnswer | Answers, dependencies=documented_token)
    async def predict(question: Question, request: Request) -> Response:
        """One answer for `text`, or a list named `predictions` for `texts`."""
        texts = [question.text] if question.texts is None else question.texts
        work = asyncio.create_task(queue.answer([text or "" for text in texts], question.top, question.explain))
        departure = asyncio.ensure_future(request.receive())  # after the body, the only news is that the client left
        await asyncio.wait([work, departure], return_when=asyncio.FIRST_COMPLETED)
        departure.cancel()
        if work.cancel():
            return Response(status_code=_CLIENT_LEFT)
        try:
            each = work.result()
        except Exception as error:
            # An exception's message can quote the text, so the log gets only its kind and its place.
            place = "".join(traceback.format_tb(error.__traceback__))
            logging.getLogger(__name__).error("Prediction failed with %s:\n%s", type(error).__name__, place)
            raise HTTPException(500, "Prediction failed; the service's log says where.") from None
        ids = question.ids if question.id is None else [question.id]
        answers = b",".join(each if ids is None else map(with_id, each, ids))
        body = answers if question.texts is None else b'{"predictions":[%b]}' % answers
        return Response(body, media_type="application/json")

    @app.get("/health")
    async def health() -> Health:
        return Health(status="ok", kind=model.kind, model=model_hash)

    @app.get("/", include_in_schema=False)
    async def try_page() -> HTMLResponse:
        return HTMLResponse(page, headers={"X-Frame-Options": "DENY"})

    return app


async def _refuse(request: Request, error: Any) -> JSONResponse:
    """Names the first fault. The standard answer would send the whole request back."""
    fault = error.errors()[0]
    message = "Send JSON, with Content-Type: application/json" if isinstance(error.body, bytes) else fault["msg"]
    place = [part if isinstance(part, int) else excerpt(ascii(part)[1:-1]) for part in fault["loc"]]
    return JSONResponse({"detail": [{"loc": place, "msg": message, "type": fault["type"]}]}, status_code=422)


class RequireToken:
    """Refuses before the body is read, which a dependency cannot do. GET needs no token."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["method"] not in ("GET", "HEAD"):
            scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not secrets.compare_digest(given, self._token):
                refusal = {"detail": "Send the service's token in the header Authorization: Bearer TOKEN"}
                app = JSONResponse(refusal, status_code=401, headers={"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)


class Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Cuts the connections that outlast the grace, or a second Ctrl-C, so each request ends as if its client left.

        uvicorn's own timeout cancels the requests, which logs a traceback for each.
        """
        closing = asyncio.create_task(super().shutdown(sockets))
        deadline = time.monotonic() + GRACE_SECONDS
        while not (closing.done() or self.force_exit or time.monotonic() >= deadline):
            await asyncio.sleep(0.05)
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await asyncio.gather(closing, *self.server_state.tasks)
