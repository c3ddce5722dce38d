"""Starts the HTTP service, or the labelling page. Importing this needs none of the `serve` extra."""

import hashlib
import ipaddress
import os
import re
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from swarmtext.backends import prediction_backend
from swarmtext.errors import InputError
from swarmtext.files import model_file
from swarmtext.jobs.models import load_named

if TYPE_CHECKING:
    from swarmtext.jobs.labelling import Labelling

TOKEN_VARIABLE = "SWARMTEXT_TOKEN"
_LOOPBACK = "127.0.0.1"


def serve(
    model_path: str | Path, host: str = "127.0.0.1", port: int = 8000, token: str | None = None, backend: str = "auto"
) -> None:
    """Answers until it is interrupted. Port 0 takes any free port; the address is printed on stderr."""
    with _needing_the_extra():
        from swarmtext.serve.api import create_app

    token = token or os.environ.get(TOKEN_VARIABLE) or None
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise InputError("The token may hold only ASCII letters, digits and punctuation, with no spaces.")
    family, address = _resolve(host, port)
    if token is None and not ipaddress.ip_address(address).is_loopback:
        raise InputError(f"Other machines could reach {host}, so a token is required: set {TOKEN_VARIABLE} or --token.")
    name = f"[{host}]" if ":" in host else host
    model = load_named(model_path)
    with model_file.model_path(model_path).open("rb") as file:
        model_hash = hashlib.file_digest(file, "sha256").hexdigest()
    app = create_app(model, prediction_backend(backend), token=token, host=name, model_hash=model_hash)
    with _listen(address, port, family, name) as listener:
        _run(app, listener, "Serving", name)


def labelling_listener(port: int) -> socket.socket:
    """It comes before the work on the texts, so that a missing extra or a port in use is refused at once."""
    with _needing_the_extra():
        import_module("swarmtext.serve.labelling_api")
    return _listen(_LOOPBACK, port, socket.AF_INET, _LOOPBACK)


def serve_labelling(labelling: "Labelling", listener: socket.socket) -> None:
    from swarmtext.serve.labelling_api import create_labelling_app

    with closing(labelling):
        _run(create_labelling_app(labelling), listener, "Labelling", _LOOPBACK)


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        import_module("uvicorn")
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"This command needs the 'serve' extra ({error.name} is missing). "
            'In the swarmtext folder, run: pip install ".[serve]"'
        ) from None


def _listen(address: str, port: int, family: socket.AddressFamily, name: str) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise InputError(f"Cannot listen on {name}:{port}: {error.strerror}. Try another --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms for an ACK
    return listener


def _run(app: Any, listener: socket.socket, doing: str, name: str) -> None:
    import uvicorn

    from swarmtext.serve.api import Server

    with suppress(KeyboardInterrupt):  # Ctrl-C is the normal way to stop
        print(f"{doing} at http://{name}:{listener.getsockname()[1]} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        # No access log: a caller may put a text in the address by mistake.
        Server(uvicorn.Config(app, access_log=False, log_level="warning", ws="none", lifespan="off")).run([listener])


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, str]:
    if not 0 <= port <= 65535:
        raise InputError(f"The port must be from 0 to 65535; got {port}.")
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise InputError(f"The host {host!r} is not an address or a known name.") from None
    family, *_, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)  # IPv6 is often switched off
    return family, str(address[0])
