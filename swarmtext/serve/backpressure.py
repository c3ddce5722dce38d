"""Bounds the memory that large requests hold, and the time for which a silent client can hold it."""

import asyncio
from contextlib import AsyncExitStack, suppress
from functools import partial

from fastapi import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from swarmtext.serve.limits import MOST_TEXTS, has_too_many_values

LARGE_BYTES = 2**20
LARGE_AT_ONCE = 2
SILENCE_SECONDS = 30.0
_PIECE_BYTES = 2**16


class Backpressure:
    """A large body is read on only when it has one of a few places. Until then the rest stays with its sender."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._places = app, asyncio.Semaphore(LARGE_AT_ONCE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        async with AsyncExitStack() as held:
            first = iter([partial(self._whole_body, receive, held)])
            with suppress(TimeoutError):  # the server closes a connection whose answer is left unfinished
                await self._app(scope, lambda: next(first, receive)(), partial(_send_in_pieces, send))
        return None

    async def _whole_body(self, receive: Receive, held: AsyncExitStack) -> Message:
        body, is_large = bytearray(), False
        while True:
            try:
                async with asyncio.timeout(SILENCE_SECONDS):
                    message = await receive()
            except TimeoutError:
                detail = f"No more of the body came for {SILENCE_SECONDS:g} s."
                raise HTTPException(408, detail, {"Connection": "close"}) from None
            if message["type"] == "http.disconnect":
                return message
            body += message.get("body", b"")
            if len(body) > LARGE_BYTES and not is_large:
                await held.enter_async_context(self._places)
                is_large = True
            if not message.get("more_body"):
                break
        whole = bytes(body)
        body.clear()
        if is_large and has_too_many_values(whole):
            fault = f"The body must be JSON with at most {MOST_TEXTS:,} texts, each a string."
            raise HTTPException(422, [{"loc": ["body"], "msg": fault, "type": "too_long"}])
        return {"type": "http.request", "body": whole}


async def _send_in_pieces(send: Send, message: Message) -> None:
    """Given a whole answer, the server would keep it for as long as the client did not read."""
    body = message.get("body", b"")
    for start in range(0, max(len(body), 1), _PIECE_BYTES):
        end = start + _PIECE_BYTES
        piece = {"body": body[start:end], "more_body": end < len(body) or message.get("more_body", False)}
        async with asyncio.timeout(SILENCE_SECONDS):
            await send({**message, **piece} if body else message)
