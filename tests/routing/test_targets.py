"""Several labels a row, levels, and weighted rows, from Python."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer
from test_estimators import QUICK, topical

from swarmtext import InputError, SwarmClassifier, SwarmSVC, load
from swarmtext.backends import memory_budget
from swarmtext.files.label_scheme import LabelScheme
from swarmtext.routing.metrics import class_scores
from swarmtext.routing.targets import Paths, Sets

SEVERAL, TWO_LEVELS = LabelScheme(several=True), LabelScheme(levels=("Team", "Issue"))
NAMES = ["bill", "card", "loan", "post"]


def with_sets(count, seed=0):
    rng = np.random.default_rng(seed)
    sets = [sorted(rng.choice(NAMES, rng.integers(1, 4), replace=False).tolist()) for _ in range(count)]
    filler = [f"{first}{vowel}{last}q" for first in "dfgh" for vowel in "aeiou" for last in "mnrv"]
    words = [[name + rng.choice(["ox", "ax", "ix"]) for name in own] + [*rng.choice(filler, 6)] for own in sets]
    return [" ".join(rng.permutation(text)) for text in words], sets


def with_levels(count, seed=0):
    texts, classes = topical(count, seed, classes=4, share=0.45)
    return texts, [("AB"[number // 2], "xy"[number % 2]) for number in classes]


@pytest.fixture(params=["rbf", "linear"])
def method(request, monkeypatch):
    if request.param == "linear":
        monkeypatch.setattr(memory_budget, "MOST_KERNEL_ROWS", 50)
    return request.param


def test_lists_train_a_router_of_sets(backend, method, tmp_path):
    model = SwarmClassifier(backend=backend.name, precision=0.9, **QUICK).fit(*with_sets(300))
    (texts, truth), summary = with_sets(300, seed=1), model.summary_
    assert (summary["labels"], summary["method"], model.classes_.tolist()) == ("several labels", method, NAMES)
    assert (
        model.score(texts, truth) == np.mean([a == b for a, b in zip(model.predict(texts), truth, strict=True)]) > 0.95
    )
    assert summary["scores"]["micro_f1"] > 0.95
    model.save(tmp_path / "model.npz")
    routing = load(tmp_path / "model.npz").route(texts, top=3, explain=True)
    assert routing.predicted == ["; ".join(names) for names in model.predict(texts)]


def test_classes_that_each_lie_in_one_group_are_learnt_but_promise_nothing():
    texts, classes = topical(80, classes=4, share=0.6)
    sets = [{f"{number}a", f"{number}b"} for number in classes]
    model = SwarmClassifier(precision=0.9, **QUICK).fit(texts, sets, groups=classes)
    assert model.summary_["scores"]["accuracy"] == 0 and not model.summary_["precision_target"]["reached"]
    assert model.score(texts, sets) > 0.9


def test_tuples_and_tables_train_a_router_of_paths(backend, method, tmp_path):
    (texts, paths), (new, truth) = with_levels(300), with_levels(300, seed=1)
    model = SwarmClassifier(backend=backend.name, **QUICK).fit(texts, pd.DataFrame(paths, columns=["Team", "Issue"]))
    assert model.classes_.tolist() == ["A > x", "A > y", "B > x", "B > y"]
    assert [level["name"] for level in model.summary_["scores"]["levels"]] == ["Team", "Issue"]
    assert model.score(new, truth) == (model.predict(new) == np.array(truth)).all(axis=1).mean() > 0.9
    model.save(tmp_path / "model.npz")
    assert load(tmp_path / "model.npz").route(new, explain=True) == model.route(new, explain=True)
    assert (SwarmClassifier(backend=backend.name, **QUICK).fit(texts, paths).predict(new) == model.predict(new)).all()


def test_review_names_the_first_doubtful_level():
    paths = Paths(["A", "A > x", "A > y", "B > x"], TWO_LEVELS)
    chances = np.array([[0.1, 0.5, 0.35, 0.05], [0, 0.5, 0.05, 0.45], [0.5, 0.25, 0.2, 0.05]])
    assert paths.doubtful_level(chances, 0.9, [1.0]) == ["Issue", "Team", "Issue"]
    model = SwarmClassifier(precision=0.97, **QUICK).fit(*(data := with_levels(600)))
    mixed = [f"{first} {second}" for first, second in zip(data[0][:200], data[0][200:], strict=False)]
    assert {"low confidence in level 1", "low confidence in level 2"} <= set(model.route(mixed).review)


def test_a_last_level_that_cannot_be_learnt_leaves_the_first_trusted():
    (texts, classes), rng = topical(600, classes=4, share=0.5), np.random.default_rng(9)
    paths = [(f"team {number}", rng.choice(["x", "y", "z"])) for number in classes]
    router = SwarmClassifier(**QUICK).fit(texts, paths)
    router.model_ = replace(router.model_, precision=0.9, threshold=0.9)
    assert router.route(topical(200, 1, 4, 0.5)[0]).review.count("low confidence in level 2") > 170


def test_a_path_counts_its_branch():
    paths = Paths(["A > x", "A > y", "B > x"], TWO_LEVELS)
    assert paths.class_values(np.array([[-0.2, -0.4, 0.0, 0.8, -0.8]]))[0] == pytest.approx([0.3, 0.2, -0.4])


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.floats(0.001, 0.999), min_size=4, max_size=4), st.sampled_from([1, 3, 15]))
def test_ranked_sets_are_the_likeliest_that_are_not_empty(chances, top):
    odds = {
        SEVERAL.join(np.array(NAMES)[list(present)]): np.where(present, chances, 1 - np.array(chances)).prod()
        for present in product([False, True], repeat=4)
        if any(present)
    }
    (ranked,), total = Sets(NAMES, SEVERAL).ranked(np.array([chances]), top), sum(odds.values())
    assert [chance * total for _, chance in ranked] == pytest.approx(sorted(odds.values(), reverse=True)[:top])
    assert [chance * total for _, chance in ranked] == pytest.approx([odds[label] for label, _ in ranked])


def test_the_scores_of_sets_agree_with_scikit_learn():
    truth, given = with_sets(100)[1], with_sets(100, seed=1)[1]
    scores = class_scores(*([SEVERAL.join(own) for own in sets] for sets in (truth, given)), scheme=SEVERAL)
    marks = MultiLabelBinarizer().fit(truth).transform
    for average in ("micro", "macro"):
        assert scores[f"{average}_f1"] == pytest.approx(f1_score(marks(truth), marks(given), average=average))


@pytest.mark.parametrize("convert", [np.array, np.ndarray.tolist, pd.DataFrame])
def test_columns_of_zeros_and_ones_are_not_taken_for_levels(convert):
    texts, sets = with_sets(40)
    with pytest.raises(InputError, match="list of names"):
        SwarmClassifier(**QUICK).fit(texts, convert(MultiLabelBinarizer().fit_transform(sets)))


def test_labels_that_could_be_sets_or_paths_are_refused():
    for labels in (list(map(tuple, with_sets(40)[1])), list(map(list, with_levels(40)[1]))):
        with pytest.raises(InputError, match="could be several classes a row, or levels"):
            SwarmClassifier(**QUICK).fit(with_sets(40)[0], labels)


@pytest.mark.parametrize("solver", ["batched", "library"])
def test_the_heavier_of_two_labellings_wins(backend, method, solver):
    (texts, labels), (new, truth) = topical(400, classes=2), topical(200, seed=1, classes=2)
    swapped = np.arange(400) % 2 == 0
    for heavy, expected in ((~swapped, truth), (swapped, 1 - truth)):
        model = SwarmClassifier(backend=backend.name, solver=solver, **QUICK)
        model.fit(texts, labels ^ swapped, sample_weight=np.where(heavy, 30, 1))
        assert model.score(new, expected) > 0.85


def test_a_row_of_no_weight_is_left_out_and_equal_weights_change_nothing():
    points = np.random.default_rng(0).normal(size=(80, 3))
    for estimator, (rows, labels) in ((SwarmSVC, (points, points[:, 0] > 0)), (SwarmClassifier, topical(80))):
        weighted = estimator(**QUICK).fit(rows, labels, sample_weight=[7] * 60 + [0] * 20)
        plain = estimator(**QUICK).fit(rows[:60], labels[:60])
        scores = "decision_function" if estimator is SwarmSVC else "predict_proba"
        assert np.array_equal(getattr(weighted, scores)(rows), getattr(plain, scores)(rows))


@pytest.mark.parametrize("weights", [[1] * 19, [-1] + [1] * 19, [np.nan] * 20, [0] * 20, ["heavy"] * 20])
def test_bad_weights_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        SwarmClassifier(**QUICK).fit(*topical(20), sample_weight=weights)
