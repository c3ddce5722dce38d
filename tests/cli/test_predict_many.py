import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext import InputError, backends
from swarmtext.backends import choose_backend
from swarmtext.files import limits
from swarmtext.files.readers import batches
from swarmtext.jobs.result_paths import results_in


@pytest.fixture
def inbox(desk, tmp_path, monkeypatch):
    """Makes an input of so many rows, in a new working folder."""
    monkeypatch.chdir(tmp_path)

    def make(name, rows=6, seed=0):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        return desk.write(Path(name), ("Body", "Team"), desk.complaints(rows, seed))

    return make


def written(folder):
    return sorted(path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file())


def test_each_input_gets_the_result_that_it_would_alone(desk, router, inbox):
    inputs = [inbox("north/jan.csv", 5, 1), inbox("south/jan.csv", 7, 2), inbox("south/feb.csv", 0)]
    Path("notes.txt").write_text("my parcel is lost\n")
    summary = desk.run("predict", router, *inputs, "notes.txt", "--out-dir", "routed", "--json").summary
    assert written("routed") == ["feb.csv", "north/jan.csv", "notes.txt.csv", "south/jan.csv"]
    assert (summary["documents"], [file["records"] for file in summary["files"]]) == (13, [5, 7, 0, 1])
    for path in inputs[:2]:
        assert desk.read("routed" / path) == desk.run("predict", router, path).rows


def test_a_bad_input_stops_no_other_and_leaves_no_half_result(desk, router, inbox, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_ROWS", 2)
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 500)
    late = desk.write(Path("late.csv"), ("Body", "Team"), [*desk.complaints(6), ("long " * 200, "")])
    other = desk.write(Path("other.csv"), "xy", [("late", "lost")])
    result = desk.run("predict", router, inbox("a.csv"), late, "missing.csv", other, inbox("b.csv"), "--out-dir", "out")
    assert (result.status, written("out")) == (2, ["a.csv", "b.csv"])
    assert "3 of 5 inputs" in result.err and result.err.count("Error: ") == 1
    assert "Wrote 12 rows to 2 files" in result.out and "Routed 12 documents" in result.out
    assert all(f"No result for {name}.csv" in result.out for name in ("late", "missing", "other"))


def test_an_earlier_result_of_an_input_that_now_fails_is_kept_and_named(desk, router, inbox):
    arguments = "predict", router, inbox("a.csv"), "--out-dir", "out", "--force"
    desk.run(*arguments)
    earlier = Path("out/a.csv").read_bytes()
    desk.write(Path("a.csv"), "xy", [("late", "lost")])
    assert "a.csv is from an earlier run" in desk.run(*arguments).err
    assert Path("out/a.csv").read_bytes() == earlier


def test_no_input_is_replaced_or_added_to_even_with_force(desk, router, inbox):
    first, second = inbox("in/a.csv"), inbox("b.csv")
    before = first.read_bytes()
    Path("link").symlink_to("in")
    for folder in ("in", "link", "in/../in"):
        assert (
            "replace the input" in desk.run("predict", router, second, first, "--out-dir", folder, "--force").refusal()
        )
    assert "part of the input" in desk.run("predict", router, "in", "--out-dir", "in/out", "--force").refusal()
    assert (first.read_bytes(), written("in")) == (before, ["a.csv"])


def test_mistakes_are_refused_before_any_work(desk, router, inbox):
    a, b = inbox("a.csv"), inbox("b.csv")
    inbox("old/b.csv")
    for arguments, cause in [
        ((a, b), "--out-dir"),
        ((a, b, "--out", "all.csv"), "--out-dir"),
        ((a, "--out", "c.csv", "--out-dir", "out"), "not both"),
        ((a, b, a, "--out-dir", "out"), "both be written"),
        ((a, "-", "--out-dir", "out"), "Standard input"),
        ((a, b, "--out-dir", "old"), "--force"),
    ]:
        assert cause in desk.run("predict", router, *arguments).refusal()
    assert written(".") == ["a.csv", "b.csv", "old/b.csv"]
    assert desk.run("predict", router, a, b, "--out-dir", "old", "--force").status == 0


PARTS = ("", "../", "/"), ("", "a/", "A/", "b/", "a/b/"), ("x", "X"), ("", ".txt"), ("", ".csv")


@given(st.lists(st.tuples(*map(st.sampled_from, PARTS)).map("".join), min_size=1, max_size=5))
def test_results_are_distinct_and_inside_their_folder(tmp_path_factory, names):
    folder = tmp_path_factory.getbasetemp() / "unused"
    try:
        results = results_in(folder, list(map(Path, names)))
    except InputError as error:
        assert "both be written" in str(error)
    else:
        assert len({str(result).casefold() for result in results}) == len(names)
        assert all(folder in result.resolve().parents for result in results)


def test_memory_does_not_grow_with_the_inputs(desk, topics, inbox):
    inputs, peaks = [inbox(f"{number}.csv", 300) for number in range(12)], []
    for count in (3, 3, 12):
        tracemalloc.start()
        desk.run("predict", topics, *inputs[:count], "--out-dir", "out", "--force")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.3 * peaks[1]


def test_a_large_input_asks_for_the_gpu_before_its_first_row(desk, router, inbox, monkeypatch):
    assert backends.GPU_WORTHWHILE_ROWS < batches.BATCH_ROWS
    assert backends.GPU_WORTHWHILE_CHARACTERS < batches.BATCH_CHARACTERS

    def refuse(name):
        if name != "cpu":
            raise InputError(f"asked for {name}")
        return choose_backend(name)

    monkeypatch.setattr(backends, "choose_backend", refuse)
    monkeypatch.setattr(backends, "GPU_WORTHWHILE_ROWS", 10)
    assert len(desk.run("predict", router, inbox("small.csv", 10)).rows) == 10
    assert "asked for auto" in desk.run("predict", router, inbox("large.csv", 11)).refusal()
