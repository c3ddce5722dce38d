from dataclasses import replace

import pytest

from swarmtext.compare import clustering
from swarmtext.files.result_folder import locked


def scores(bench, out):
    return [(row["method"], row["seed"], row["nmi"], row["fitness"]) for row in bench.read(out / "results.csv")]


def test_an_interrupted_study_repeats_no_finished_cell(bench, corpus, out, tmp_path, monkeypatch):
    started = []

    def run(cell):
        started.append(cell.method.name)
        if len(started) == 3:
            raise KeyboardInterrupt
        return clustering.run(cell)

    monkeypatch.setattr(clustering, "JOB", replace(clustering.JOB, run=run))
    assert bench.call("cluster", corpus, "--out", out)[0] == 1
    assert not (out / "summary.json").exists()
    assert bench.run("cluster", corpus, "--out", out)["cells_reused"] == 2
    assert started == ["mayfly", "genetic", "pso", "pso", "random", "kmeans++"]
    bench.run("cluster", corpus, "--out", tmp_path / "unbroken")
    assert scores(bench, out) == scores(bench, tmp_path / "unbroken")


def test_a_study_may_grow_and_a_damaged_cell_is_run_again(bench, corpus, out):
    bench.run("cluster", corpus, "--optimizer", "pso", "--out", out)
    next(out.glob("cells/piece-*")).write_bytes(b"cut short")
    summary = bench.run("cluster", corpus, "--seeds", 2, "--out", out)
    assert (summary["cells"], summary["cells_reused"]) == (10, 1)


@pytest.mark.parametrize(
    "change", [("--evaluations", 21), ("--preset", "default"), ("--seed", 5), ("--optimizer", "pso")]
)
def test_changed_settings_are_named_and_the_results_are_kept(bench, corpus, out, change):
    bench.run("cluster", corpus, "--out", out)
    before = scores(bench, out)
    assert (
        change[0].removeprefix("--") in bench.refusal("cluster", corpus, *change, "--out", out).partition("changed")[2]
    )
    assert scores(bench, out) == before


def test_changed_data_needs_force(bench, corpus, out):
    bench.run("cluster", corpus, "--out", out)
    corpus.write_bytes(corpus.read_bytes().replace(b"parcel", b"letter", 1))
    assert "changed: data" in bench.refusal("cluster", corpus, "--out", out)
    assert bench.run("cluster", corpus, "--out", out, "--force")["cells_reused"] == 0


def test_other_files_are_not_replaced(bench, corpus, out):
    out.mkdir()
    mine = bench.corpus(out / "results.csv")
    assert "results.csv has been edited" in bench.refusal("cluster", corpus, "--out", out)
    assert "replace the input" in bench.refusal("cluster", mine, "--out", out, "--force")
    assert mine.read_bytes() == corpus.read_bytes()


@pytest.mark.parametrize("options", [(), ("--force",)])
def test_an_edited_report_is_not_written_over(bench, corpus, out, options):
    bench.run("cluster", corpus, "--out", out)
    (out / "report.md").write_text("My notes")
    assert "edited" in bench.refusal("cluster", corpus, "--seeds", 2, "--out", out, *options)
    assert (out / "report.md").read_text() == "My notes"


def test_a_folder_takes_one_comparison_at_a_time(bench, corpus, out):
    with locked(out):
        assert "Another run" in bench.refusal("cluster", corpus, "--out", out, "--force")
