from collections import Counter
from xml.etree import ElementTree

import pytest
from scipy import stats

from swarmtext.compare import clustering
from swarmtext.compare.figures import mean_curve
from swarmtext.compare.recording import convergence
from swarmtext.engine.search import Generation

OPTIMIZERS = ["mayfly", "genetic", "pso", "random"]


@pytest.fixture(scope="module")
def study(bench, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    inputs = [bench.corpus(folder / f"{name}.csv", seed=seed) for seed, name in enumerate(("north", "south"))]
    return folder / "out", bench.run("cluster", *inputs, "--seeds", 3, "--out", folder / "out")


def test_every_search_has_the_same_budget_and_every_trial_is_exported(bench, study):
    out, summary = study
    assert summary["methods"] == [*OPTIMIZERS, "kmeans++"]
    trials = bench.read(out / "trials.csv")
    searches = Counter((row["corpus"], row["method"], row["seed"]) for row in trials)
    assert len(searches) == 2 * 4 * 3 and set(searches.values()) == {20}
    for result in bench.read(out / "results.csv"):
        own = [row for row in trials if all(row[key] == result[key] for key in ("corpus", "method", "seed"))]
        if result["method"] == "kmeans++":
            assert (own, float(result["share_removed"]), result["fitness"]) == ([], 0, "")
        else:
            best = max(own, key=lambda row: float(row["fitness"]))
            assert (best["fitness"], best["terms_kept"]) == (result["fitness"], result["terms_kept"])


def test_means_and_tests_follow_from_the_cells(bench, study):
    out, summary = study
    rows = [row for row in bench.read(out / "results.csv") if row["corpus"] == "south.csv"]
    mayfly, pso = ([float(row["nmi"]) for row in rows if row["method"] == name] for name in ("mayfly", "pso"))

    def find(table):
        wanted = ("south.csv", "pso", "nmi")
        return next(row for row in summary[table] if (row["corpus"], row["method"], row["measure"]) == wanted)

    assert find("means")["mean"] == pytest.approx(sum(pso) / 3)
    assert find("tests")["p"] == pytest.approx(stats.ttest_rel(mayfly, pso).pvalue)
    family = [test for test in summary["tests"] if test["measure"] == "nmi"]
    assert len(family) == 4 * 3  # each corpus, and both together
    least = min(family, key=lambda test: test["p"])
    assert least["p_holm"] == pytest.approx(min(1, 12 * least["p"]))


def test_the_figures_are_files_and_are_in_both_reports(study):
    out, _ = study
    figures = sorted(out.glob("figures/*.svg"))
    assert sum("convergence" in path.name for path in figures) == 2
    for path in figures:
        assert ElementTree.parse(path).getroot().tag.endswith("svg")
        assert f"(figures/{path.name})" in (out / "report.md").read_text(encoding="utf-8")
        assert path.read_text(encoding="utf-8") in (out / "report.html").read_text(encoding="utf-8")


def test_the_default_preset_finds_plain_topics(bench, corpus, out):
    status, printed, _ = bench.call("cluster", corpus, "--preset", "default", "--optimizer", "pso", "--out", out)
    assert status == 0 and "kmeans++" in printed and "mayfly" not in printed
    assert float(bench.read(out / "results.csv")[-1]["nmi"]) > 0.8


def test_convergence_is_99_percent_of_the_gain_and_curves_run_by_candidates():
    history = [Generation(n, 10 * n, best, 0, 0) for n, best in enumerate([1, 2.9, 2.99, 3], 1)]
    assert convergence(history)["iterations_to_converge"] == 3
    spent, means = mean_curve([history, [Generation(1, 20, 0, 0, 0), Generation(2, 40, 1, 0, 0)]])
    assert (spent[0], means[0], means[spent.index(39)], means[-1]) == (20, 1.45, 2.99 / 2, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--optimizer", "ifoa"), "mayfly, genetic, pso, random"),
        (("--seeds", 0), "seeds must be"),
        (("--evaluations", 0), "evaluations must be"),
        (("--population", 1), "population must be"),
        (("--preset", "best"), "preset must be"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(bench, corpus, out, options, message):
    assert message in bench.refusal("cluster", corpus, *options, "--out", out)
    assert not out.exists()


def test_unusable_corpora_are_refused(bench, corpus, out, tmp_path, monkeypatch):
    assert "same documents" in bench.refusal("cluster", corpus, corpus, "--out", out)
    one_class = bench.write(tmp_path / "one.csv", [("late parcel", "a"), ("lost parcel", "a")])
    assert "two classes" in bench.refusal("cluster", one_class, "--out", out)
    no_terms = bench.write(tmp_path / "stop.csv", [("the and", "a"), ("of the", "b")])
    assert "no terms" in bench.refusal("cluster", no_terms, "--out", out)
    monkeypatch.setattr(type(clustering.choose_backend("cpu")), "free_memory", lambda self: 1000)
    assert "MiB is free" in bench.refusal("cluster", corpus, "--out", out)
