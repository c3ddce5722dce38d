"""The way in to a cluster. It imports without Dask, so that it can name the missing extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec

from swarmtext.backends import BACKENDS
from swarmtext.engine.watch import Workers
from swarmtext.errors import InputError, check_choice


@contextmanager
def connect(address: str, backend: str = "auto") -> Iterator[Workers]:
    """The workers of the Dask scheduler at `address`, for `Watch(workers=...)`. Each opens `backend` for itself.

    A tls:// address takes its certificates from Dask's configuration. Leaving the block frees all that was sent.
    """
    check_choice("backend", backend, BACKENDS)
    if not isinstance(address, str) or not address.strip():  # given None, Dask would start a cluster of its own
        raise InputError(f"The scheduler's address must be like tcp://127.0.0.1:8786; got {address!r}.")
    if find_spec("distributed") is None:
        raise InputError('A scheduler needs the extra "dask": pip install ".[dask]" in the checkout.')
    from swarmtext.remote.client import open_client
    from swarmtext.remote.workers import DaskWorkers

    with open_client(address) as client:
        yield DaskWorkers(client, address, backend)
