"""A Dask client that gives up, quietly, on a scheduler that does not answer."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import dask.config
from distributed import Client

from swarmtext.backends.gpu.probe import first_line
from swarmtext.errors import InputError

CONNECT_SECONDS, _CLOSE_SECONDS = 5.0, 2.0


class _BoundedClient(Client):
    def start(self, **settings: Any) -> None:
        """Dask's own timeout leaves out the handshake, so a port that accepts and stays silent would hang it."""
        try:
            super().start(callback_timeout=1.5 * CONNECT_SECONDS, **settings)
        except BaseException:
            self.hang_up()
            raise

    def hang_up(self) -> None:
        with suppress(OSError):
            self.close(timeout=_CLOSE_SECONDS)

    def __del__(self) -> None:
        """Dask would try to close again as Python exits, and then wait for a thread that has gone."""


@contextmanager
def open_client(address: str) -> Iterator[Client]:
    with ExitStack() as stack:
        # Dask would log tracebacks for faults that are mended here, or reported in one line.
        for log in map(logging.getLogger, ("distributed", "distributed.client")):  # it gives each a level
            stack.callback(log.setLevel, log.level)
            log.setLevel(logging.CRITICAL)
        # Warm starts and batches of texts are meant to travel inside their tasks.
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
        try:
            client = _BoundedClient(address, timeout=CONNECT_SECONDS, set_as_default=False, name="swarmtext")
        except Exception as error:  # the address's parser, the socket and TLS each raise their own types
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({_root_cause(error).rstrip('.')})."
            ) from error
        stack.callback(client.hang_up)
        yield client


def _root_cause(error: Exception) -> str:
    """Dask reports a refused connection, and a rejected certificate, as a timeout."""
    cause = error.__cause__
    return _root_cause(cause) if isinstance(cause, OSError) and str(cause) else first_line(error)
