import csv
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

from swarmtext import InputError, SwarmClassifier, SwarmSVC, load, read_corpus
from swarmtext.routing.model import LOW_CONFIDENCE, OUT_OF_REACH, UNFAMILIAR
from swarmtext.sample import SAMPLE
from swarmtext.text.documents import NO_TEXT, TermCounts

QUICK = {"population": 3, "iterations": 2}
with SAMPLE.open(encoding="utf-8", newline="") as file:
    TEXTS, LABELS = zip(*[(row["text"], row["label"]) for row in csv.DictReader(file)], strict=True)


def topical(count, seed=0, classes=3, share=0.35):
    """Texts of made-up words, a share of which belong to the text's class."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=count)
    stems = np.where(rng.random((count, 9)) < share, labels[:, None], rng.integers(classes, 9, size=(count, 9)))
    return [" ".join(f"{'abcdefghi'[stem] * 3}{rng.integers(12)}" for stem in row) for row in stems], labels


@pytest.fixture(scope="module")
def fitted():
    return SwarmClassifier(precision=0.8, **QUICK).fit(TEXTS, LABELS)


@pytest.mark.parametrize("settings", [{}, {"solver": "library"}, {"preset": "paper"}, {"metric": "accuracy"}])
def test_learns_and_reports_the_accuracy_of_new_rows(backend, settings):
    model = SwarmClassifier(backend=backend.name, **QUICK, **settings).fit(*topical(300))
    accuracy = model.score(*topical(1000, seed=1))
    assert accuracy > 0.9
    assert model.summary_["scores"]["accuracy"] == pytest.approx(accuracy, abs=0.04)
    assert model.summary_["backend"] == backend.name


def test_shuffled_labels_score_at_chance_even_with_copies(backend):
    texts, reported = topical(400)[0], []
    for seed in range(5):
        labels = np.random.default_rng(seed).permutation(np.arange(400) % 2)
        model = SwarmClassifier(backend=backend.name, random_state=seed, iterations=4).fit(
            texts * 2, np.tile(labels, 2)
        )
        reported.append(model.summary_["scores"]["accuracy"])
    assert np.mean(reported) == pytest.approx(0.5, abs=0.05)


def test_a_group_is_never_scored_by_its_own_rows():
    texts, groups = topical(200)[0], np.arange(200) // 5
    texts = [f"{text} {f'customer{group} ' * 4}" for text, group in zip(texts, groups, strict=True)]
    model = SwarmClassifier(**QUICK)
    assert model.fit(texts, groups % 2).summary_["scores"]["accuracy"] > 0.9
    assert model.fit(texts, groups % 2, groups=groups).summary_["scores"]["accuracy"] < 0.65


def test_the_same_seed_gives_the_same_result():
    first, second = (SwarmClassifier(backend="cpu", random_state=5, **QUICK).fit(TEXTS, LABELS) for _ in range(2))
    assert first.summary_["scores"] == second.summary_["scores"]
    assert np.array_equal(first.predict_proba(TEXTS), second.predict_proba(TEXTS))


def test_routing_agrees_with_the_probabilities(fitted):
    routing, likelihoods = fitted.route(TEXTS[:40], top=3), fitted.predict_proba(TEXTS[:40])
    assert routing.predicted == fitted.predict(TEXTS[:40]).tolist()
    assert routing.confidence == likelihoods.max(axis=1).tolist()
    assert [[chance for _, chance in row] for row in routing.ranked] == np.sort(likelihoods)[:, :-4:-1].tolist()
    assert fitted.route(TEXTS[7:8]).confidence[0] == pytest.approx(routing.confidence[7], abs=1e-9)


def test_reasons_for_review():
    model = SwarmClassifier(precision=0.98, **QUICK).fit(*topical(800, share=0.2))
    texts, labels = topical(1000, seed=1, share=0.2)
    routing = model.route([*texts, " ", "今天的足球比赛很精彩"])
    assert routing.review[-2:] == [NO_TEXT, UNFAMILIAR]
    assert (routing.predicted[-2], routing.confidence[-2]) == ("", None)
    assert LOW_CONFIDENCE in routing.review
    routed = np.array(routing.review[:-2]) == ""
    assert np.mean(np.array(routing.predicted[:-2])[routed] == labels[routed]) >= 0.98
    assert routed.mean() == pytest.approx(model.summary_["precision_target"]["coverage"], abs=0.1)


def test_a_precision_out_of_reach_routes_nothing():
    texts, labels = topical(60)
    model = SwarmClassifier(precision=0.99, **QUICK).fit(texts, labels)
    assert not model.summary_["precision_target"]["reached"]
    assert model.route(texts[:1]).review == [OUT_OF_REACH]


def test_wrong_labels_and_conflicts_are_listed_and_small_classes_are_named():
    texts, labels = topical(300)
    texts += ["", "aaa1 aaa2 aaa3 aaa4 aaa5 aaa6", texts[3].upper(), "zebra crossing"]
    labels = [*map(str, labels), "0", "1", str((labels[3] + 1) % 3), "rare"]
    model = SwarmClassifier(**QUICK).fit(texts, labels)
    assert {key: model.suspects_[0][key] for key in ("row", "label", "suggested")} == {
        "row": 301,
        "label": "1",
        "suggested": "0",
    }
    assert model.conflicts_ == [[3, 302]]
    assert [entry["label"] for entry in model.summary_["scores"]["classes"] if entry["too_small"]] == ["rare"]
    assert model.predict(["zebra crossing"]).tolist() == ["rare"]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("most_rows", [100, 1000])
def test_both_kinds_of_machine_explain_and_store_themselves(monkeypatch, tmp_path, most_rows, classes):
    monkeypatch.setattr("swarmtext.backends.memory_budget.MOST_KERNEL_ROWS", most_rows)
    model = SwarmClassifier(**QUICK).fit(*topical(300, classes=classes))
    assert model.summary_["method"] == ("linear" if most_rows < 300 else "rbf")
    texts, labels = topical(300, seed=1, classes=classes)
    assert model.score(texts, labels) > 0.9
    assert model.route(["hhh1 BBB3 ggg2"], explain=True).words[0][0] == "bbb3"
    model.save(tmp_path / "model.npz")
    assert np.array_equal(load(tmp_path).predict_proba(texts), model.predict_proba(texts))


def test_a_stored_model_predicts_without_a_compiler_or_gpu_packages(backend, tmp_path):
    model = SwarmClassifier(backend=backend.name, **QUICK).fit(TEXTS, LABELS)
    model.save(tmp_path / "model.npz")
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['cupy', 'cuml', 'numba', 'sklearn']));"
        "from swarmtext.jobs.models import load_model;"
        "from swarmtext.backends import choose_backend; from swarmtext.text.documents import Texts;"
        "print(load_model(sys.argv[1]).route(Texts(['I was charged twice']), choose_backend('cpu')).confidence[0])"
    )
    printed = subprocess.run([sys.executable, "-c", program, tmp_path], capture_output=True, check=True).stdout
    assert float(printed) == pytest.approx(model.predict_proba(["I was charged twice"]).max(), abs=1e-4)


def test_term_counts_are_matched_by_name():
    texts, labels = topical(150)
    counter = TfidfVectorizer(use_idf=False, norm=None)
    counts = TermCounts(sparse.csr_matrix(counter.fit_transform(texts)), counter.get_feature_names_out().tolist())
    model = SwarmClassifier(**QUICK).fit(counts, labels)
    reordered = TermCounts(counts.matrix[:, ::-1], counts.terms[::-1])
    assert np.allclose(model.predict_proba(reordered), model.predict_proba(counts))
    assert model.model_.seen(reordered).all()
    with pytest.raises(InputError, match="term counts"):
        model.predict(texts)


@pytest.mark.parametrize(
    ("texts", "labels", "settings", "cause"),
    [
        (["bill", "leak"], ["a", "a"], {}, "only one class"),
        (["!!!", "???"], ["a", "b"], {}, "No term is left"),
        (["the", "and of"], ["a", "b"], {}, "No term is left"),
        (["bill", "Bill"], ["a", "b"], {}, "same text"),
        (["", None], ["a", "b"], {}, "nothing to train on"),
        (["bill"], ["a", "b"], {}, "1 texts but 2 labels"),
        (["bill", "leak"], ["a", "b"], {"precision": 95}, "between 0 and 1"),
        (["bill", "leak"], [0.0, 0.5], {}, "whole numbers"),
        (["bill", "leak"], ["a", "b"], {"stop_words": "english"}, "list of words"),
        (["bill", "leak"], ["a", "b"], {"metric": "auc"}, "macro_f1"),
    ],
)
def test_bad_input_names_its_cause(texts, labels, settings, cause):
    with pytest.raises(InputError, match=cause):
        SwarmClassifier(**settings).fit(texts, labels)


def test_two_rows_are_enough():
    assert SwarmClassifier().fit(["wrong bill", "water leak"], ["a", "b"]).predict(["leak"]).tolist() == ["b"]


def test_works_with_pandas_and_scikit_learn_tools(fitted):
    table = pd.DataFrame(dict(zip(("text", "label"), topical(150), strict=True)), index=np.arange(150)[::-1])
    assert cross_val_score(make_pipeline(SwarmClassifier(**QUICK)), table.text, table.label, cv=2).min() > 0.8
    assert cross_val_score(make_pipeline(TfidfVectorizer(), SwarmSVC(**QUICK)), table.text, table.label).mean() > 0.8
    assert clone(fitted).get_params() == fitted.get_params()
    assert pickle.loads(pickle.dumps(fitted)).predict(table[["text"]]).tolist() == fitted.predict(table.text).tolist()


def test_the_svc_passes_scikit_learns_checks():
    reason = "As in any cross-validated search, repeating a row changes the folds, and weighting it does not."
    unequal = {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")}
    estimator = SwarmSVC(population=2, iterations=1)
    results = check_estimator(estimator, expected_failed_checks=unequal, on_fail=None, on_skip=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


def test_the_svc_finds_a_curved_boundary_at_any_scale(backend):
    points, classes = make_moons(400, noise=0.15, random_state=0)
    points = points * 1000 + 1e8
    assert SwarmSVC(backend=backend.name).fit(points[:200], classes[:200]).score(points[200:], classes[200:]) > 0.95


def test_accuracy_on_the_fudan_articles(corpora):
    corpus = read_corpus(corpora / "fudan5.zip")
    texts, labels = np.array(corpus.texts, object), np.array(corpus.labels)
    unseen = np.arange(len(texts)) % 3 == 0
    assert SwarmClassifier().fit(texts[~unseen], labels[~unseen]).score(texts[unseen], labels[unseen]) >= 0.96


def test_copies_in_training_are_not_more_evidence():
    (texts, labels), unseen = topical(100), topical(200, seed=1)[0]
    once, often = (SwarmClassifier(**QUICK).fit(texts * times, np.tile(labels, times)) for times in (1, 4))
    assert often.route(unseen).review.count(UNFAMILIAR) < 10
    widths = [np.ptp(model.summary_["scores"]["accuracy_interval"]) for model in (once, often)]
    assert widths[1] > 0.7 * widths[0]


def test_a_repeated_error_counts_against_the_precision():
    texts, labels = topical(300)
    model = SwarmClassifier(precision=0.95, **QUICK).fit(texts + ["aaa1 aaa2 aaa3 aaa4"] * 80, [*labels, *[1] * 80])
    target = model.summary_["precision_target"]
    assert not target["reached"] or target["precision"] >= 0.95


def test_a_dominant_group_is_named_and_accuses_no_label():
    model = SwarmClassifier(**QUICK).fit(*topical(150), groups=["one"] * 142 + list("abcdefgh"))
    assert any("95% of the rows" in note for note in model.summary_["notes"])
    assert [suspect for suspect in model.suspects_ if suspect["row"] < 142] == []


@pytest.mark.parametrize(("metric", "used"), [(None, "macro_precision"), ("macro_f1", "macro_f1")])
def test_the_paper_preset_tunes_for_precision_unless_told_otherwise(metric, used):
    model = SwarmClassifier(preset="paper", metric=metric, **QUICK).fit(*topical(40))
    assert model.summary_["settings"]["metric"] == used


def test_the_svms_probabilities_are_calibrated_and_agree_with_its_answers():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=3000)
    X = rng.standard_normal((3000, 2)) + 1.2 * np.eye(3)[y, :2]
    model = SwarmSVC(population=4, iterations=2, backend="cpu").fit(X[:500], y[:500])
    chances, predicted = model.predict_proba(X[500:]), model.predict(X[500:])
    assert (chances.argmax(axis=1) == predicted).all()
    assert chances.max(axis=1).mean() == pytest.approx(np.mean(predicted == y[500:]), abs=0.05)
