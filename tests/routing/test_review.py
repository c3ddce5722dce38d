"""Confidence, texts of no class, and thresholds."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import roc_auc_score
from test_estimators import QUICK, topical

from swarmtext import InputError, SwarmClassifier, load
from swarmtext.jobs.drift import off_topic
from swarmtext.routing.confidence import fit_thresholds
from swarmtext.routing.judge import FEATURES, Evidence, Judge, Scale, fit_weights
from swarmtext.routing.model import LOW_CONFIDENCE, UNFAMILIAR
from swarmtext.routing.neighbours import Nearness


def nowhere(rows, classes):
    return Nearness(np.zeros(rows), np.zeros(rows), sparse.csr_matrix((rows, classes)), np.ones(rows))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.integers(2, 30), st.floats(-30, 30), st.floats(0.01, 1000))
def test_any_judge_gives_probabilities_in_the_order_of_the_values(seed, classes, bias, inverse_temperature):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=(20, classes)), np.array([bias, *rng.normal(size=FEATURES)])
    values[:5, 0] = -np.inf
    judge = Judge(Scale(inverse_temperature, 0, 1), np.full(classes, 1 / classes), weights)
    chances = judge.chances(values, nowhere(20, classes))
    assert chances.sum(axis=1) == pytest.approx(1) and chances.min() >= 0
    assert (chances.argmax(axis=1) == values.argmax(axis=1)).all()
    assert (np.diff(np.take_along_axis(chances, values.argsort(axis=1), axis=1)) >= 0).all()


def test_the_judge_learns_that_sure_answers_of_a_rare_class_are_often_wrong():
    rng, shares = np.random.default_rng(0), np.array([0.8, 0.1, 0.1])
    values = rng.normal(size=(4000, 3))
    winners = values.argmax(axis=1)
    right = rng.random(4000) < np.where(winners == 0, 0.95, 0.5)
    truth = sparse.csr_matrix(np.where(right, winners, (winners + 1) % 3)[:, None] == np.arange(3))
    evidence = Evidence(values, nowhere(4000, 3), truth, np.ones(3, bool))
    plain = Judge(Judge.fit_scale(evidence), shares, None)
    judge = Judge(plain.scale, shares, fit_weights([plain], [evidence]))
    before, after = (one.chances(values, evidence.near).max(axis=1) for one in (plain, judge))
    assert roc_auc_score(right, before) < 0.55 < 0.7 < roc_auc_score(right, after)
    assert [after[winners == 0].mean(), after[winners > 0].mean()] == pytest.approx([0.95, 0.5], abs=0.03)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(0, 2**32 - 1), st.floats(0.3, 0.99))
def test_a_threshold_routes_what_it_says_at_no_less_than_its_precision(seed, target):
    rng = np.random.default_rng(seed)
    confidence, known = rng.random(300).round(2), rng.random(300) < 0.9
    right = rng.random(300) < confidence
    threshold, coverage = fit_thresholds(confidence, right, np.arange(300), known).reaching(target)
    routed = known & (confidence >= (2 if threshold is None else threshold))
    assert coverage == pytest.approx(routed.mean())
    assert threshold is None or right[routed].mean() > target


@pytest.fixture(scope="module")
def withheld():
    """A router that never saw the fifth class, whose texts share most of their words with the others."""
    (texts, labels), (new, truth) = (topical(count, seed, 5, 0.5) for count, seed in ((1000, 0), (1500, 1)))
    model = SwarmClassifier(**QUICK).fit(np.array(texts)[labels < 4], labels[labels < 4])
    return model, np.array(new), truth


def test_texts_of_no_class_are_marked_without_a_precision_and_few_others_are(withheld):
    model, texts, truth = withheld
    review = np.array(model.route(texts).review)
    assert set(review) == {"", UNFAMILIAR}
    assert (review[truth == 4] != "").mean() > 0.85
    assert 0.02 < (review[truth < 4] != "").mean() < 0.07


def test_the_off_topic_share_is_estimated_and_doubt_needs_uncaught_texts(withheld):
    model, texts, truth = withheld
    router, untypical = model.model_.at_precision(0.95), np.array(model.route(texts).untypical)
    assert off_topic(router, (truth < 4).sum(), untypical[truth < 4].sum(), 50).warning is None
    caught, missed = (off_topic(router, len(texts), untypical.sum(), marked) for marked in (400, 100))
    assert caught.share == pytest.approx((truth == 4).mean(), abs=0.06)
    assert caught.warning and not caught.in_doubt
    assert missed.in_doubt and "95% is in doubt" in missed.warning
    assert off_topic(router, 10, 10, 10).share is None


def test_another_precision_needs_no_training(tmp_path):
    data, (new, truth) = topical(800, share=0.15), topical(2000, seed=1, share=0.15)
    SwarmClassifier(**QUICK).fit(*data).save(tmp_path / "model.npz")
    routing = load(tmp_path / "model.npz").route(new, precision=0.97)
    assert routing == SwarmClassifier(precision=0.97, **QUICK).fit(*data).route(new)
    assert LOW_CONFIDENCE in routing.review
    assert (routing.predicted == truth)[np.array(routing.review) == ""].mean() >= 0.97


def test_a_precision_out_of_reach_names_one_within_it():
    model = SwarmClassifier(precision=0.999, **QUICK).fit(*topical(200))
    advice = model.summary_["precision_target"]["advice"]
    best = float(advice.partition("--precision ")[2].partition(")")[0])
    assert "" in model.route(topical(50, seed=1)[0], precision=best).review
    with pytest.raises(InputError, match=f"cannot promise.*--precision {best}"):
        model.route(["aaa1"], precision=best + 0.01)
