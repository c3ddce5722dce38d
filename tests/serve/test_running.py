"""The real command, on a free loopback port."""

import hashlib
import json
import re
import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

from swarmtext.backends import choose_backend
from swarmtext.errors import InputError
from swarmtext.sample import SAMPLE
from swarmtext.serve.app import serve
from swarmtext.text.documents import Texts


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("SWARMTEXT_TOKEN", raising=False)


@pytest.fixture
def model_file(router, tmp_path):
    router.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


@pytest.mark.parametrize("token", [None, ""])
def test_an_open_address_needs_a_token(tmp_path, token):
    with pytest.raises(InputError, match="token is required"):
        serve(tmp_path / "absent", host="0.0.0.0", port=0, token=token)  # with no model, nothing can ever listen


def test_the_token_may_come_from_the_environment(tmp_path, monkeypatch):
    monkeypatch.setenv("SWARMTEXT_TOKEN", "two words")
    with pytest.raises(InputError, match="no spaces"):
        serve(tmp_path / "absent", port=0)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    with pytest.raises(InputError, match=r"\[serve\]"):
        serve(tmp_path / "absent", port=0)


def test_the_backend_is_checked_before_listening(model_file):
    with pytest.raises(InputError, match="backend must be one of"):
        serve(model_file, port=0, backend="tpu")


def test_a_port_in_use_is_one_clear_message(model_file):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another --port"):
        serve(model_file, port=taken.getsockname()[1])


def test_the_default_service_needs_no_token_logs_no_text_and_stops_cleanly(model_file, router):
    command = [sys.executable, "-m", "swarmtext", "serve", model_file, "--port", "0", "--backend", "cpu"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.match(r"Serving at http://127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
            with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:

                def ask(method, path, body=None):
                    connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
                    response = connection.getresponse()
                    return response.status, response.read()

                assert [ask("GET", path)[0] for path in ("/", "/health", "/docs", "/openapi.json")] == [200] * 4
                digest = hashlib.sha256(model_file.read_bytes()).hexdigest()
                assert json.loads(ask("GET", "/health")[1]) == {"status": "ok", "kind": "router", "model": digest}
                texts = ["My parcel is late.", "", "话费被多扣了"]
                answers = json.loads(ask("POST", "/predict", {"texts": texts})[1])["predictions"]
                assert [answer["predicted"] for answer in answers] == router.route(
                    Texts(texts), choose_backend("cpu")
                ).predicted
                assert ask("POST", "/predict", {"body": texts[0]})[0] == 422
        finally:
            process.terminate()
        assert process.communicate(timeout=60) == ("", "")
    assert process.returncode == (1 if sys.platform == "win32" else 0)  # Windows has no polite kill


def test_32_clients_get_the_command_line_s_answers(model_file):
    script = Path(__file__).parents[2] / "benchmarks" / "service.py"
    done = subprocess.run(
        [sys.executable, script, model_file, SAMPLE, "--requests", "3", "--largest", "1"],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "32 clients, 96 requests" in done.stdout and "Peak memory" in done.stdout
