"""A full disk, a damaged model and hostile text each give a clean end."""

import copy
import os
import subprocess
import sys
from contextlib import suppress

import numpy as np
import pytest
from scipy import sparse

from swarmtext.backends import memory_budget
from swarmtext.files.model_file import read_model, write_model

TITLE = "\x1b]0;owned\x07\x9b2J\u202e"


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".jsonl", ".parquet"])
def test_a_write_that_finds_no_room_is_a_failure_and_not_a_mistake(desk, router, tmp_path, suffix):
    resource = pytest.importorskip("resource")
    path = desk.write(tmp_path / "a.csv", ("Body", "Team"), desk.complaints(60))
    result = subprocess.run(
        [sys.executable, "-m", "swarmtext", "predict", router, path, "--out", tmp_path / f"b{suffix}"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert result.stderr.endswith(f"b{suffix}: File too large.\n") and list(tmp_path.iterdir()) == [path]


def arrays_in(state, path=()):
    if isinstance(state, np.ndarray) or sparse.issparse(state):
        yield path, state
    elif isinstance(state, dict | list):
        for key, value in state.items() if isinstance(state, dict) else enumerate(state):
            yield from arrays_in(value, (*path, key))


def replaced(state, path, value):
    if not path:
        return value
    state = copy.copy(state)
    state[path[0]] = replaced(state[path[0]], path[1:], value)
    return state


@pytest.fixture
def linear_router(desk, tickets, tmp_path, monkeypatch):
    monkeypatch.setattr(memory_budget, "MOST_KERNEL_ROWS", 10)
    monkeypatch.setattr(memory_budget, "search_rows", lambda *sizes: 90)
    options = "--text", "Body", "--label", "Team", "--out", tmp_path / "linear", "--json"
    assert desk.fit("train", tickets, *options).summary["method"] == "linear"
    return tmp_path / "linear"


@pytest.mark.parametrize("kind", ["router", "linear_router", "topics"])
def test_a_model_with_mismatched_shapes_is_refused(desk, tickets, tmp_path, request, kind):
    state = read_model(request.getfixturevalue(kind))
    changes = [(("classes" if "router" in kind else "keywords",), ["a", "b"]), (("review_rate",), "high")]
    for path, array in arrays_in(state):
        changes += [(path, 1.5), (path, array[:, :-1] if array.ndim == 2 else array[None])]
        if path[-1] not in ("trained_on", "reference"):  # these may have any number of rows
            changes.append((path, array[:-1]))
    assert len(changes) > 15
    for path, value in changes:
        write_model(tmp_path / "model.npz", replaced(state, path, value))
        assert "damaged" in desk.run("predict", tmp_path, tickets).refusal(), path


def test_escape_codes_are_spelt_out_on_a_terminal_and_kept_in_a_pipe(desk, router, tmp_path):
    pty = pytest.importorskip("pty")
    path = desk.write(tmp_path / "a.csv", ("Body", f"Note{TITLE}"), [(f"late parcel {TITLE}", "a\rb")])
    assert desk.run("predict", router, path).rows[0]["Body"] == f"late parcel {TITLE}"
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-m", "swarmtext", "predict", router, path], stdout=terminal, check=True)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", 0) as file, suppress(OSError):
        while block := file.read(4096):
            shown += block
    assert rb"late parcel \x1b]0;owned\x07\x9b2J\u202e,a\rb,delivery" in shown and b"\x1b" not in shown


def test_escape_codes_reach_no_message_and_no_summary(desk, tmp_path):
    rows = [(text, label + TITLE) for text, label in desk.complaints(30)]
    path = desk.write(tmp_path / "a.csv", ("text", "label"), rows)
    names = desk.write(tmp_path / "names.csv", ("old", "new"), [(TITLE, "a"), (TITLE, "b")])
    refusal = desk.fit("train", path, "--label-map", names, "--out", tmp_path / "run").refusal()
    for printed in (refusal, desk.fit("train", path, "--out", tmp_path / "run").out):
        assert "owned" in printed and set(printed).isdisjoint("\x1b\x07\x9b\u202e")
