"""The real command, on a free loopback port."""

import socket
import subprocess
import sys
from pathlib import Path

import pytest

from swarmtext.errors import InputError
from swarmtext.sample import SAMPLE
from swarmtext.serve.app import serve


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


def test_a_port_in_use_is_one_clear_message(model_file):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="another --port"):
        serve(model_file, port=taken.getsockname()[1])


def test_32_clients_get_the_command_line_s_answers(model_file):
    script = Path(__file__).parents[2] / "benchmarks" / "service.py"
    done = subprocess.run(
        [sys.executable, script, model_file, SAMPLE, "--requests", "3"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "32 clients, 96 requests" in done.stdout
