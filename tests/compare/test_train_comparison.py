import pickle
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from swarmtext import SwarmClassifier
from swarmtext.backends import choose_backend
from swarmtext.compare import routing
from swarmtext.compare.cells import NESTED, OPTIMISTIC, Cell, Method, StudySettings, read_datasets
from swarmtext.compare.routing import split
from swarmtext.files.options import ReadOptions
from swarmtext.routing.problem import Parameters
from swarmtext.routing.tuning import CrossValidation
from swarmtext.text.documents import Texts
from swarmtext.text.settings import TEXT_PRESETS
from swarmtext.text.views import fit_views

SETTINGS = StudySettings("paper", "cpu", 6, 3, 18, None)


@pytest.fixture(scope="module")
def study(bench, tmp_path_factory):
    """The labels have nothing to do with the texts, so whatever a search gains is optimism."""
    folder = tmp_path_factory.mktemp("study")
    corpus = bench.corpus(folder / "noise.csv", rows=60, noise=True)
    return folder / "out", bench.run("train", corpus, "--out", folder / "out")


@pytest.fixture
def dataset(corpus):
    return read_datasets([corpus], ReadOptions())[0][0]


def test_every_tuner_has_the_same_budget_and_bounds(bench, study):
    out, summary = study
    assert summary["methods"] == ["ifoa", "foa", "pso", "beetle", "random", *routing.BASELINES]
    trials = bench.read(out / "trials.csv")
    searches = Counter((row["protocol"], row["method"], row["fold"]) for row in trials)
    assert len(searches) == 2 * 5 * 5 and set(searches.values()) == {20}
    for row in trials:
        assert 2**-2 <= float(row["C"]) <= 2**10 and 2**-10 <= float(row["gamma"]) <= 2
        assert float(row["gamma"]) == pytest.approx(1 / (2 * float(row["sigma"]) ** 2))


def test_only_the_papers_protocol_finds_skill_in_noise_and_it_is_labelled(study):
    out, summary = study
    means = {(row["protocol"], row["method"], row["measure"]): row["mean"] for row in summary["means"]}
    assert means[NESTED, "ifoa", "macro_precision"] < 0.45
    assert means[OPTIMISTIC, "ifoa", "macro_precision"] > means[NESTED, "ifoa", "macro_precision"] + 0.03
    for page in ("report.md", "report.html"):
        assert "optimistic: tuned on the test fold" in (out / page).read_text(encoding="utf-8")


def test_labels_stay_text(bench, study):
    out, summary = study
    assert {(row["label"], row["rows"]) for row in summary["classes"]} >= {("=billing", 20), ("网络|net", 20)}
    assert "<b>" not in (out / "report.html").read_text(encoding="utf-8")
    markdown = (out / "report.md").read_text(encoding="utf-8")
    assert r"\<b\>delivery" in markdown and r"网络\|net" in markdown
    assert not any(row["label"].startswith("=") for row in bench.read(out / "classes.csv"))


def test_folds_cover_the_rows_and_fit_the_vocabulary_on_training_rows(dataset):
    folds = [split(dataset, SETTINGS, 0, fold) for fold in range(5)]
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(45))
    training = [text for row, text in enumerate(dataset.documents.texts) if row not in folds[0].test]
    (alone,) = fit_views(Texts(training), TEXT_PRESETS["paper"], choose_backend("cpu")).views
    assert folds[0].training.views[0].toarray() == pytest.approx(alone.toarray())


def test_copies_of_a_text_stay_in_one_fold(dataset):
    doubled = replace(
        dataset, digest="twice", documents=Texts(dataset.documents.texts * 2), labels=np.tile(dataset.labels, 2)
    )
    assert set(Counter(split(doubled, SETTINGS, 0, 0).test % 45).values()) == {2}


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_a_nested_search_never_sees_the_test_rows(dataset, preset):
    settings = replace(SETTINGS, preset=preset)
    cell = Cell(dataset, settings, Method("ifoa", True), NESTED, 0, 0)
    test = split(dataset, settings, 0, 0).test
    texts = [f"other{row} parcel" if row in test else text for row, text in enumerate(dataset.documents.texts)]
    changed = replace(cell, dataset=replace(dataset, digest="changed", documents=Texts(texts)))
    assert (split(changed.dataset, settings, 0, 0).test == test).all()
    assert routing.run(changed).trials["fitness"] == pytest.approx(routing.run(cell).trials["fitness"])


def test_a_pickled_cell_predicts_as_scikit_learn_does(dataset):
    cell = pickle.loads(pickle.dumps(Cell(dataset, SETTINGS, Method("pso", True), NESTED, 0, 1)))
    outcome, fold = routing.run(cell), split(dataset, SETTINGS, 0, 1)
    reference = OneVsRestClassifier(SVC(C=outcome.values["C"], gamma=outcome.values["gamma"]))
    reference.fit(fold.training.views[0], fold.names[fold.training.classes])
    assert outcome.predicted.tolist() == reference.predict(fold.everything.views[0][len(fold.training) :]).tolist()
    assert outcome.values["accuracy"] == 1


@pytest.mark.parametrize("protocol", [NESTED, OPTIMISTIC])
def test_the_default_preset_predicts_as_trains_model_does(dataset, protocol, monkeypatch):
    noisy = replace(dataset, digest="noisy", labels=np.random.default_rng(0).permutation(dataset.labels))
    settings = replace(SETTINGS, preset="default")
    outcome = routing.run(Cell(noisy, settings, Method("ifoa", True), protocol, 0, 0))
    found, test = outcome.values, split(noisy, settings, 0, 0).test
    assert found["profile_weight"] > 0 and len(set(outcome.trials["profile_weight"])) > 1
    weights = tuple(found[f"{view}_weight"] for view in ("words", "characters", "phrases"))
    best = Parameters(**{name: found.get(name, weights) for name in Parameters._fields})
    monkeypatch.setattr(CrossValidation, "best", lambda self: (best, 0.0))
    texts, known = np.array(noisy.documents.texts), np.setdiff1d(range(45), test)
    router = SwarmClassifier(population=2, iterations=1, backend="cpu").fit(texts[known], noisy.labels[known])
    assert outcome.predicted.tolist() == router.predict(texts[test]).tolist()


def test_a_class_of_one_row_is_reported_and_too_few_rows_are_refused(bench, corpus, out, tmp_path):
    records = [(row["text"], row["label"]) for row in bench.read(corpus)]
    rare = bench.write(tmp_path / "rare.csv", [*records, ("lonely giraffe", "rare")])
    summary = bench.run("train", rare, "--optimizer", "tpe", "--evaluations", 6, "--preset", "default", "--out", out)
    assert {row["recall"] for row in summary["classes"] if row["label"] == "rare"} == {0}
    few = bench.write(tmp_path / "few.csv", records[:9])
    assert "5 different documents" in bench.refusal("train", few, "--out", tmp_path / "few")
