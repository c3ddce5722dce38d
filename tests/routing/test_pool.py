"""Learning from the rows that have no label, and choosing those to ask about."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext import SwarmClassifier
from swarmtext.backends import choose_backend
from swarmtext.routing.confidence import fit_thresholds
from swarmtext.routing.guessing import Guesser, stands_for
from swarmtext.routing.metrics import class_scores, paired_interval
from swarmtext.routing.pool import draw_pool
from swarmtext.routing.preparation import document_labels, group_pairs, prepare
from swarmtext.routing.profiles import ProfileFitter
from swarmtext.routing.suggesting import Advisor
from swarmtext.text.documents import Texts
from swarmtext.text.settings import TextSettings

CPU = choose_backend("cpu")
QUICK = {"population": 4, "iterations": 2, "backend": "cpu"}


def corpus(count, seed=0, shares=(0.25,) * 4, language=0):
    """Each class has so many words that a few labelled texts hold only some of them."""
    words = ["".join(letters) for letters in np.random.default_rng(language).choice([*"bcdfghjklmnpqrtvwz"], (1500, 6))]
    rng, by_class = np.random.default_rng(seed), np.reshape(words, (10, -1))
    classes = rng.choice(len(shares), count, p=shares)
    return [" ".join(rng.choice(by_class[own], 5)) for own in classes], [f"class {own}" for own in classes]


def advisor_of(texts):
    return Advisor(Texts(texts), np.empty(0, int), np.arange(len(texts)), TextSettings(), CPU)


def test_unlabelled_rows_teach_words_that_no_labelled_row_has():
    (texts, labels), new = corpus(1000), corpus(300, 1)
    alone = SwarmClassifier(**QUICK).fit(texts[:32], labels[:32])
    helped = SwarmClassifier(**QUICK).fit(texts, labels[:32] + [None] * 968)
    assert helped.score(*new) > 0.95 > 0.8 > alone.score(*new)
    assert (helped.summary_["documents"], helped.summary_["unlabelled"]) == (32, 968)
    assert sum(row["rows"] for row in helped.summary_["scores"]["classes"]) == 32


def test_scores_rest_on_no_guess():
    texts, _ = corpus(800)
    noise = np.random.default_rng(0).choice([*"abcd"], 120).tolist()
    router = SwarmClassifier(precision=0.6, **QUICK).fit(texts, noise + [""] * 680)
    assert router.summary_["scores"]["accuracy"] < 0.4 and not router.summary_["precision_target"]["reached"]


def test_a_pool_that_does_harm_changes_nothing():
    (texts, labels), new = corpus(160), corpus(100, 1)[0]
    # Each of these joins the words of two classes, and so teaches that they are one.
    words = np.array(" ".join(texts).split())
    other = [" ".join(np.random.default_rng(seed).choice(words, 12)) for seed in range(1500)]
    alone = SwarmClassifier(**QUICK).fit(texts, labels)
    mixed = SwarmClassifier(**QUICK).fit(texts + other, labels + [""] * 1500)
    assert mixed.summary_["unlabelled"] == 0 and "made the router worse" in mixed.summary_["notes"][0]
    np.testing.assert_array_equal(mixed.predict_proba(new), alone.predict_proba(new))


def test_held_out_profiles_owe_nothing_to_the_held_labels():
    texts, labels = corpus(400)
    documents, fold = Texts(texts), np.arange(40) % 4
    known = document_labels(documents, labels[:40] + [""] * 360)
    drawn = draw_pool(documents, known.rows, known.unlabelled)
    rows = prepare(documents, known, group_pairs(None, 0), TextSettings(), CPU, drawn).rows
    classes = np.where(fold == 0, (rows.classes + 1) % 4, rows.classes)
    fitter = ProfileFitter(rows)
    other = ProfileFitter(replace(rows, classes=classes, pool=replace(rows.pool, classes=classes)))
    apart = ProfileFitter(rows.subset(np.flatnonzero(fold)))
    other.scales = apart.scales = fitter.scales
    np.testing.assert_allclose(other.values(fold == 0), fitter.values(fold == 0), atol=1e-4)
    expected = apart.fit(1).values([view[fold == 0] for view in rows.views], CPU)
    np.testing.assert_allclose(fitter.values(fold == 0), expected, atol=1e-3)


@given(st.integers(0, 1000))
def test_leaving_rows_out_equals_never_giving_them(seed):
    rng = np.random.default_rng(seed)
    points, classes = rng.random((12, 4), np.float32), rng.integers(3, size=12)
    kernel = points @ points.T
    guesser, rest = Guesser(kernel, classes, 3, CPU), Guesser(kernel[1:, 1:], classes[1:], 3, CPU)
    np.testing.assert_allclose(guesser.values(kernel, np.array([0])), rest.values(kernel[:, 1:]), atol=1e-4)
    np.testing.assert_allclose(guesser.left_out()[0], rest.values(kernel[:1, 1:])[0], atol=1e-4)


def test_weights_undo_a_choice_of_hard_rows():
    rng = np.random.default_rng(0)
    margin = rng.random(100_000)
    right = rng.random(len(margin)) < 0.4 + 0.6 * margin
    chosen = rng.random(len(margin)) < 0.1 * (1.1 - margin) ** 2
    weights = stands_for(margin[chosen], margin, np.ones(len(margin)))
    plain, weighted = (class_scores([True] * chosen.sum(), right[chosen], weights=each) for each in (None, weights))
    assert plain["accuracy"] < 0.6 and weighted["accuracy"] == pytest.approx(right.mean(), abs=0.02)
    assert np.ptp(weighted["accuracy_interval"]) > np.ptp(plain["accuracy_interval"])


@given(st.integers(0, 1000))
def test_weights_never_raise_a_promise(seed):
    rng = np.random.default_rng(seed)
    rows = rng.random(80), rng.random(80) < 0.9, np.arange(80), np.ones(80, bool)
    assert (
        fit_thresholds(*rows, rng.exponential(size=80)).precision.max() <= fit_thresholds(*rows).precision.max() + 1e-9
    )


def test_the_paired_interval_covers_the_truth_and_counts_copies_once():
    leads = np.random.default_rng(0).choice([-1, 0, 1], (500, 150), p=[0.04, 0.88, 0.08])
    intervals = np.array([paired_interval(each.tolist(), 150) for each in leads])
    assert 0.93 <= np.mean((intervals[:, 0] <= 0.04) & (intervals[:, 1] >= 0.04)) <= 0.99
    assert paired_interval([30], 200)[0] < 0 < paired_interval([1] * 30, 200)[0]


def test_the_first_rows_cover_small_classes_and_later_ones_find_the_unseen():
    texts, labels = corpus(1500, shares=(0.6, 0.3, 0.04, 0.03, 0.03))
    advisor = advisor_of(texts)
    assert len({labels[text] for text in advisor.choose(30, (), None)}) == 5
    known = {text: labels[text] for text in range(100) if labels[text] != "class 4"}
    for seed in range(5):  # ten random rows would miss it three times in four
        assert "class 4" in [labels[text] for text in advisor.choose(10, known, advisor.opinion(known), seed=seed)]


@pytest.mark.parametrize("texts", [corpus(70)[0], ["late parcel"], ["late parcel", "wrong bill", "no signal"]])
def test_every_text_is_asked_about_once_whatever_its_copies(texts):
    advisor, asked = advisor_of([*texts, *map(str.upper, texts)]), {}
    while chosen := advisor.choose(25, asked, advisor.opinion(asked)):
        asked |= {text: str(text % 2) for text in chosen}
    assert sorted(advisor.rows[list(asked)] % len(texts)) == list(range(len(texts)))


def test_labels_are_said_to_have_stopped_helping_only_when_they_have():
    texts, labels = corpus(1000)
    advisor = advisor_of(texts)
    early, late = (advisor.estimate(advisor.opinion(dict(enumerate(labels[:count])))) for count in (102, 300))
    assert (early["levelled_off"], late["levelled_off"]) == (False, True) and late["coverage"] > 0.9
    assert not advisor.estimate(advisor.opinion(dict(enumerate(labels[: len(advisor.rows)]))))["levelled_off"]
