"""A uvicorn server that stops in a bounded time, whatever its clients do."""

import asyncio
import socket
import time

import uvicorn

GRACE_SECONDS = 5.0  # Docker kills a container 10 s after asking it to stop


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
