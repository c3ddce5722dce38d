"""Help, the reference page, and the commands that need no input.

Run this file with Python to write docs/commands.md again.
"""

import inspect
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from swarmtext.backends import choose_backend
from swarmtext.cli import app
from swarmtext.report import terminal

DOCS = Path(__file__).parents[2] / "docs"
INTRODUCTION = """# Commands

Exit status is 0 for success, 2 for a mistake in the call or the input, and 1 otherwise. Progress goes to standard
error. This page is the text of `--help`; `python tests/cli/test_commands.py` writes it again.
"""


def leaf_commands(group=None, words=()):
    for name, command in (group or get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from leaf_commands(command, (*words, name))
        else:
            yield (*words, name), command


def reference_page():
    """Built from what each command declares, because Typer's own layout changes between versions."""
    sections = [INTRODUCTION]
    for words, command in leaf_commands():
        description, _, examples = inspect.cleandoc(command.help).partition("\b")
        arguments = [item for item in command.params if item.param_type_name == "argument"]
        usage = " ".join([*words, *(item.metavar + "..." * (item.nargs == -1) for item in arguments)])
        lines = [f"## swarmtext {usage}", "", description.strip(), "", "```"]
        lines += [line.strip() for line in examples.splitlines() if "swarmtext " in line]
        lines += ["```", "", "| | Meaning | Default |", "|---|---|---|"]
        for item in command.params:
            flags = [] if item in arguments else [" / ".join([*item.opts, *item.secondary_opts])]
            name = " ".join(filter(None, [*flags, item.metavar]))
            has_default = type(item.default) in (str, int, float)
            cells = f"`{name}`", item.help or "", "required" if item.required else f"`{item.default}`" * has_default
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
        sections.append("\n".join(lines) + "\n")
    return "\n".join(sections)


def test_the_reference_page_is_current():
    assert (DOCS / "commands.md").read_text(encoding="utf-8") == reference_page(), f"Run: python {__file__}"


def test_every_example_in_the_help_and_the_guide_parses(desk):
    commands = dict(leaf_commands())
    helps = {words: desk.run(*words, "--help").out for words in commands}
    assert all(f"  swarmtext {' '.join(words)}" in text for words, text in helps.items())
    pages = "\n".join([*helps.values(), (DOCS / "service-desk.md").read_text(encoding="utf-8")]).replace("\\\n", "")
    for example in re.findall(r"^(?: *|.*\| )swarmtext (.*)$", pages, re.MULTILINE):
        arguments = shlex.split(example, comments=True)
        words = next(words for words in commands if tuple(arguments[: len(words)]) == words)
        commands[words].make_context("swarmtext", arguments[len(words) :])


def test_help_imports_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "swarmtext", "compare", "train", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported and not imported & {"numpy", "scipy", "sklearn", "jinja2", "rich.console", "pydantic"}


@pytest.mark.parametrize("arguments", [("train", "a.csv"), ("cluster", "a.csv", "--out", "x", "-k", "many"), ("sort",)])
def test_a_wrong_call_exits_with_status_2(desk, arguments):
    assert desk.run(*arguments).refusal()


def test_doctor_names_the_backend_and_the_reason(desk):
    summary, printed = desk.run("doctor", "--json").summary, desk.run("doctor").out
    assert f"Backend: {summary['backend']}" in printed and summary["reason"] in printed
    assert [each["status"] for each in summary["findings"] if each["name"] == "Batched solver"] == ["ok"]


def test_the_demo_runs_both_jobs_and_keeps_an_earlier_demo(desk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs/demo").mkdir(parents=True)
    result = desk.fit("demo")
    assert result.status == 0, result.err
    assert "model-written" in result.out and "accuracy" not in result.out
    assert all(Path("runs/demo-2", job, "report.html").is_file() for job in ("topics", "router"))
    assert "--force" in desk.run("demo", "--out", "runs/demo-2").refusal()


def test_serve_passes_on_its_options(desk, monkeypatch):
    calls = []
    monkeypatch.setattr("swarmtext.serve.app.serve", lambda model, **options: calls.append((model, options)))
    assert desk.run("serve", "desk", "--port", 9000, "--token", "for-this-test").status == 0
    assert calls == [(Path("desk"), {"host": "127.0.0.1", "port": 9000, "token": "for-this-test", "backend": "auto"})]


def test_compare_is_mounted_and_prints_its_table(desk, tickets, tmp_path):
    options = ("--text", "Body", "--label", "Team", "--seeds", 1, "--population", 4, "--evaluations", 8)
    result = desk.run("compare", "cluster", tickets, *options, "--optimizer", "mayfly", "--out", tmp_path)
    assert result.status == 0 and "mayfly" in result.out.lower() and "NMI" in result.out, result.err


def test_a_terminal_gets_bars_on_standard_error_alone(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    with terminal.progress_bars() as progress:
        progress("Reading", 0, 0)
        progress("Tuning [all]", 3, 20)
    printed = capsys.readouterr()
    assert printed.out == "" and "Tuning [all]" in printed.err and "3/20" in printed.err


def test_a_label_cannot_steer_the_terminal(desk, router, tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_text(json.dumps({"Body": "late parcel", "Team": "red\x1b[31m"}))
    printed = desk.run("evaluate", router, path).out
    assert "red" in printed and "\x1b" not in printed


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(reference_page(), encoding="utf-8")


def test_every_job_says_why_auto_fell_back_to_the_cpu(desk, router, tickets, tmp_path, monkeypatch):
    monkeypatch.setattr(choose_backend("cpu"), "notes", ("The GPU got a check wrong.",))
    columns = "--text", "Body", "--label", "Team"
    for arguments in [
        ("train", tickets, *columns, "--iterations", 1, "--out", tmp_path / "a"),
        ("cluster", tickets, *columns, "--iterations", 1, "--out", tmp_path / "b"),
        ("compare", "cluster", tickets, *columns, "--evaluations", 4, "--seeds", 1, "--out", tmp_path / "c"),
        ("predict", router, tickets),
        ("evaluate", router, tickets),
    ]:
        assert "The GPU got a check wrong." in desk.run(*arguments, "--backend", "cpu", "--json").summary["notes"]
