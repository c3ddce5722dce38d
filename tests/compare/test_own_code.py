import pytest

HEAD = "from swarmtext.engine.optimizers.random_search import *\n"


def test_the_examples_optimizer_joins_the_usual_ones_and_beats_chance(bench, corpus, out):
    summary = bench.run(
        "cluster", corpus, "--optimizer", f"{bench.example}:Climber", "--evaluations", 300, "--out", out
    )
    assert summary["methods"] == ["Climber", "mayfly", "genetic", "pso", "random", "kmeans++"]
    test = next(test for test in summary["tests"] if (test["method"], test["measure"]) == ("random", "fitness"))
    assert test["reference"] == "Climber" and test["difference"] > 0


def test_the_examples_fitness_functions_run(bench, corpus, tmp_path):
    for job, name in (("cluster", "mean_weight"), ("train", "worst_recall")):
        bench.run(job, corpus, "--fitness", f"{bench.example}:{name}", "--optimizer", "pso", "--out", tmp_path / job)
    assert float(bench.read(tmp_path / "cluster" / "results.csv")[0]["fitness"]) > 5  # MAD is under 1 here
    tested = [row for row in bench.read(tmp_path / "train" / "trials.csv") if row["protocol"] == "optimistic"]
    assert {round(3 * float(row["fitness"]), 9) for row in tested} <= {0, 1, 2, 3}  # three test rows a class


@pytest.mark.parametrize("job", ["cluster", "train"])
def test_a_fitness_is_what_is_searched_and_an_edit_is_noticed(bench, corpus, out, tmp_path, job):
    code = tmp_path / "mine.py"
    code.write_text("def cluster(masks, weights): return 0 * masks[:, 0] + 7\ndef train(truth, predicted): return 7")
    arguments = (job, corpus, "--fitness", f"{code}:{job}", "--optimizer", "random", "--out", out)
    bench.run(*arguments)
    assert {float(row["fitness"]) for row in bench.read(out / "trials.csv")} == {7}
    code.write_text(code.read_text().replace("7", "8"))
    assert "changed: fitness" in bench.refusal(*arguments)


def test_an_edited_optimizer_repeats_only_its_own_cells(bench, corpus, out, tmp_path):
    code = tmp_path / "mine.py"
    for kept, reused in ((5, 0), (9, 5)):
        code.write_text(
            f"{HEAD}class Mine(RandomMasks):\n def ask(self): return self.xp.arange(self.dimensions)[None] < {kept}"
        )
        assert bench.run("cluster", corpus, "--optimizer", f"{code}:Mine", "--out", out)["cells_reused"] == reused
        assert bench.read(out / "results.csv")[0]["terms_kept"] == str(kept)


@pytest.mark.parametrize(
    ("job", "source", "message"),
    [
        ("cluster", None, "Cannot read"),
        ("cluster", "class Mine(", "SyntaxError"),
        ("cluster", "", "no class or function named Mine"),
        ("cluster", "class Mine: ...", "must be a subclass"),
        ("cluster", "class Mine(Optimizer): ...", "prepare, ask and tell"),
        ("train", "class Mine(RandomMasks): ...", "unit cube"),
        ("train", "class Mine(RandomPoints):\n def ask(self): return self.candidates + 1", "numbers from 0 to 1"),
        ("cluster", "class Mine(RandomMasks):\n def ask(self): return self.candidates[:0]", "one row or more"),
    ],
)
def test_mistakes_in_an_optimizer_are_named(bench, corpus, out, tmp_path, job, source, message):
    code = tmp_path / "mine.py"
    if source is not None:
        code.write_text(HEAD + source)
    assert message in bench.refusal(job, corpus, "--optimizer", f"{code}:Mine", "--out", out)
