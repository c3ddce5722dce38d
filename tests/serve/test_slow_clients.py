"""Clients that stall, leave or send much, on real loopback connections."""

import json
import re
import signal
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import replace
from http.client import HTTPResponse, IncompleteRead

import pytest
import uvicorn
from waiting import until

from swarmtext.backends import choose_backend
from swarmtext.serve import backpressure
from swarmtext.serve.api import Server, create_app
from swarmtext.serve.queue import TURN_CHARACTERS, TURN_TEXTS
from swarmtext.text.documents import Texts

SHORT = json.dumps({"text": "late"}).encode()
MANY = json.dumps({"texts": ["late"] * 300}).encode()
LARGE = SHORT + b" " * backpressure.LARGE_BYTES
HEADERS = b"POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n"


def reply(connection):
    response = HTTPResponse(connection)
    response.begin()
    with response:
        return response.status, json.loads(response.read())


@pytest.fixture
def send():
    """Opens a connection, and sends a request but for its last `withheld` bytes."""
    with ExitStack() as stack:

        def send(port, body, withheld=0):
            connection = stack.enter_context(socket.create_connection(("127.0.0.1", port), timeout=60))
            request = HEADERS % len(body) + b"\r\n" + body
            connection.sendall(request[: len(request) - withheld])
            return connection

        yield send


@pytest.fixture
def wordy(router):
    """Its answer to MANY is more than a connection can buffer."""
    return replace(router, classes=[name.ljust(100_000) for name in router.classes])


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(model):
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            server = Server(uvicorn.Config(create_app(model, choose_backend("cpu")), log_config=None, lifespan="off"))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return listener.getsockname()[1], server.server_state.tasks

        yield start


@pytest.fixture
def gated(start, router, monkeypatch):
    """A service whose model notes each turn, and then waits for the gate to open."""
    port, requests = start(router)
    route, turns, gate = type(router).route, [], threading.Event()

    def noted(self, documents, *options):
        turns.append(documents.texts)
        gate.wait(60)
        return route(self, documents, *options)

    monkeypatch.setattr(type(router), "route", noted)
    yield port, requests, turns, gate
    gate.set()


def settle(port):
    """By the time that a later request is answered, the service has seen to the earlier ones."""
    for _ in range(3):
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert reply(connection)[0] == 200


@pytest.mark.parametrize(
    ("text", "a_turn"),
    [
        pytest.param("late", TURN_TEXTS, id="short"),
        pytest.param("a" * (TURN_CHARACTERS // 2), 2, id="long"),
        pytest.param("迟" * (TURN_CHARACTERS + 1), 1, id="longer than a turn"),
        pytest.param("\ufdfa" * (TURN_CHARACTERS // 18), 1, id="long when normalised"),
    ],
)
def test_a_short_request_waits_for_one_turn_of_a_long_one(gated, send, text, a_turn):
    port, _, turns, gate = gated
    long = send(port, json.dumps({"texts": [text] * 2 * a_turn}).encode())
    until(lambda: turns)
    short = send(port, SHORT)
    settle(port)
    gate.set()
    assert reply(short)[0] == 200 and len(reply(long)[1]["predictions"]) == 2 * a_turn
    assert turns == [[text] * a_turn, ["late"], [text] * a_turn]


def test_no_more_work_is_done_for_clients_that_have_left(gated, send, caplog):
    port, requests, turns, gate = gated
    being_served = send(port, MANY)
    until(lambda: turns)
    queued = send(port, SHORT)
    settle(port)
    being_served.close()
    queued.close()
    until(lambda: not requests)
    gate.set()
    assert reply(send(port, b'{"text": "next"}'))[0] == 200
    assert turns[1:] == [["next"]] and caplog.text == ""


def test_large_requests_wait_for_a_place_and_small_ones_do_not(gated, send):
    port, _, turns, gate = gated
    holders = [send(port, LARGE, withheld=1) for _ in range(backpressure.LARGE_AT_ONCE)]
    for _ in range(20):  # a body is read a piece at a time
        settle(port)
    gate.set()
    waiting = send(port, LARGE.replace(b"late", b"last"))
    for _ in range(20):
        assert reply(send(port, SHORT))[0] == 200
    assert ["last"] not in turns
    holders[0].sendall(b" ")
    assert reply(holders[0])[0] == reply(waiting)[0] == 200
    holders[1].close()


def test_a_silent_client_is_dropped_and_gives_up_its_place(start, wordy, send, monkeypatch):
    monkeypatch.setattr(backpressure, "SILENCE_SECONDS", 0.5)
    monkeypatch.setattr(backpressure, "LARGE_AT_ONCE", 1)
    port, requests = start(wordy)
    assert reply(send(port, LARGE, withheld=1)) == (408, {"detail": "No more of the body came for 0.5 s."})
    not_reading = send(port, MANY + b" " * backpressure.LARGE_BYTES)
    not_reading.recv(1, socket.MSG_PEEK)
    until(lambda: not requests)
    with pytest.raises(IncompleteRead):
        reply(not_reading)
    assert reply(send(port, LARGE))[0] == 200


def is_closed(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no polite kill.")
@pytest.mark.parametrize(
    ("signals", "grace"),
    [([signal.SIGTERM], 2), ([signal.SIGINT], 2), ([signal.SIGINT] * 2, 600)],
    ids=["SIGTERM", "Ctrl-C", "Ctrl-C twice"],
)
def test_the_service_answers_what_it_has_and_stops_whoever_stalls(wordy, send, tmp_path, monkeypatch, signals, grace):
    monkeypatch.delenv("SWARMTEXT_TOKEN", raising=False)
    wordy.save(tmp_path / "model.npz")
    program = f"import swarmtext.cli, swarmtext.serve.api as s; s.GRACE_SECONDS = {grace}; swarmtext.cli.main()"
    command = [sys.executable, "-c", program, "serve", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.search(r":(\d+) ", process.stderr.readline())[1])
            send(port, SHORT, withheld=len(SHORT) + 9)  # stalls in the headers
            send(port, SHORT, withheld=1)
            send(port, MANY).recv(1)  # and reads no more
            for _ in range(backpressure.LARGE_AT_ONCE + 1):  # the last has no place
                send(port, LARGE + b" ", withheld=1)
            under_way = send(port, SHORT, withheld=1)
            settle(port)
            process.send_signal(signals[0])
            until(lambda: is_closed(port))
            under_way.sendall(SHORT[-1:])
            assert reply(under_way)[1]["predicted"] == wordy.route(Texts(["late"]), choose_backend("cpu")).predicted[0]
            for again in signals[1:]:
                process.send_signal(again)
            assert process.communicate(timeout=20) == ("", "") and process.returncode == 0
        finally:
            process.kill()
