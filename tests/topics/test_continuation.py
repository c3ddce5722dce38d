from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from swarmtext import InputError, SwarmClusterer, load, read_corpus
from swarmtext.sample import SAMPLE
from swarmtext.text.encoder import Encoder
from swarmtext.topics.baseline import Baseline
from swarmtext.topics.trends import _fisher, trends

STORED = Path(__file__).parents[1] / "stored" / "0.2.0"
FILLER = [f"{a}{b}{c}o" for a in "bdfgk" for b in "aeiu" for c in "lmnp"]


def month(seed, **sizes):
    """Texts of each subject in turn. A subject's words start with its name."""
    rng = np.random.default_rng(seed)
    return [
        " ".join([*rng.choice([f"{subject}{letter}o" for letter in "bcdfghklmp"], 5), *rng.choice(FILLER, 4)])
        for subject, size in sizes.items()
        for _ in range(size)
    ]


JANUARY = month(0, bill=100, post=100, wifi=100)


@pytest.fixture(scope="module")
def first():
    return SwarmClusterer(3, population=4, iterations=2, backend="cpu").fit(JANUARY)


def continued(earlier, texts, **options):
    return SwarmClusterer(backend="cpu", **options).fit(texts, earlier=earlier)


def changes(run):
    return {change["cluster"]: change["change"] for change in run.summary_["changes"]}


@pytest.mark.parametrize("earlier_rows", [[], JANUARY], ids=["alone", "with earlier rows"])
def test_new_subjects_get_the_next_numbers_by_size(first, earlier_rows, tmp_path):
    february = month(1, bill=40, post=40, wifi=40, leak=20, rats=30)
    second = continued(first, [*earlier_rows, "", *february])
    assert second.labels_[-50:].tolist() == [4] * 20 + [3] * 30 and changes(second) == {3: "new", 4: "new"}
    assert second.summary_["new_documents"] == len(february) and second.labels_[len(earlier_rows)] == -1
    assert all(word.startswith("rats") for word in second.model_.keywords[3][0].split())
    second.save(tmp_path / "second.npz")
    again = load(tmp_path / "second.npz").predict([*JANUARY, *february])
    assert again.tolist() == [*first.labels_, *second.labels_[-len(february) :]]


def test_the_same_input_changes_nothing(first):
    texts = [*JANUARY, *month(1, bill=30, leak=30)]
    second = continued(first, texts)
    third = continued(second, texts[::-1])
    assert third.labels_[::-1].tolist() == second.labels_.tolist()
    assert (third.summary_["k"], third.summary_["new_documents"], changes(third)) == (4, 0, {})


def test_a_year_of_months_neither_drifts_nor_grows(first):
    run = first
    for seed in range(1, 13):
        run = continued(run, month(seed, bill=30, post=30 * (seed % 2), wifi=30, leak=15 * seed))
    assert run.summary_["k"] == 4 and run.predict(JANUARY).tolist() == first.labels_.tolist()
    assert run.summary_["clusters"][first.labels_[100]]["size"] == 0


def test_more_of_a_known_subject_is_growth(first):
    assert "new" not in changes(continued(first, month(1, bill=500))).values()
    second = continued(first, month(1, bill=300, post=60, wifi=10))
    assert changes(second) == {first.labels_[0]: "growing", first.labels_[200]: "fading"}


def test_one_new_word_or_a_few_copies_are_no_subject_but_many_copies_are(first):
    usual, alert = month(1, bill=50, post=50, wifi=50), "disk quota exceeded on backup host"
    assert not changes(continued(first, [*(f"{text} february" for text in usual[::3]), *usual[1::3], *[alert] * 6]))
    assert continued(first, [*usual, *[alert] * 100]).labels_[-1] == 3


def test_k_is_the_most_topics_and_other_options_must_agree(first):
    texts = month(1, bill=40, post=40, wifi=40, leak=20, rats=30)
    limited = continued(first, texts, n_clusters=4).summary_
    assert limited["k"] == 4 and any("no room for: 1" in note for note in limited["notes"])
    for options in ({"preset": "paper"}, {"clean": False}, {"dictionary": ["蓝鲸"]}, {"encoder": "other"}):
        with pytest.raises(InputError, match="differs from the earlier run"):
            continued(first, texts, **options)
    with pytest.raises(InputError, match="all kept"):
        continued(first, texts, n_clusters=2)
    with pytest.raises(InputError, match="fitted SwarmClusterer"):
        continued(SwarmClusterer(), texts)


def test_the_earlier_encoder_is_used_without_being_named(monkeypatch):
    def letters(self, documents, backend):
        counts = np.array([[text.count(letter) for letter in "blpswf"] for text in documents.texts], np.float32)
        return counts / np.linalg.norm(counts, axis=1, keepdims=True)

    monkeypatch.setattr(Encoder, "transform", letters)
    earlier = SwarmClusterer(3, encoder="letters", population=4, iterations=2, backend="cpu").fit(JANUARY)
    later = continued(earlier, [*JANUARY, *month(1, bill=30, leak=30)])
    assert later.labels_[:300].tolist() == earlier.labels_.tolist() and set(later.labels_[-30:]) == {3}


@pytest.mark.parametrize("name", ["topics", "topics-paper"])
def test_a_model_of_0_2_0_is_continued(name):
    earlier, texts = load(STORED / f"{name}.npz"), read_corpus(SAMPLE).texts[::8]
    later = continued(earlier, texts)
    assert later.labels_.tolist() == earlier.predict(texts).tolist() and not changes(later)
    assert set(continued(later, month(1, leak=40)).labels_) == {len(earlier.model_.keywords)}


def test_topics_without_a_baseline_find_a_new_subject_and_no_other(first):
    earlier = SwarmClusterer.from_model(replace(first.model_, baseline=None))
    assert not changes(continued(earlier, JANUARY))
    assert continued(earlier, [*JANUARY, *month(1, leak=40)]).labels_.tolist() == [*first.labels_, *[3] * 40]


@given(st.lists(st.integers(0, 30), min_size=1), st.lists(st.integers(0, 60)), st.randoms())
def test_the_new_rows_are_those_beyond_the_earlier_ones(earlier, added, random):
    rows = np.array(random.sample(earlier + added, len(earlier + added)), np.uint32)
    is_new = Baseline.empty().with_input(np.array(earlier, np.uint32)).is_new(rows)
    assert sorted(rows[is_new]) == sorted(added)


def test_a_few_recurring_texts_are_new_rows():
    assert Baseline.empty().with_input(np.arange(100, dtype=np.uint32)).is_new(np.arange(95, 150)).all()


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=20), st.integers(0, 9))
def test_unchanged_shares_are_no_trend(sizes, times):
    assert not trends(np.array(sizes), times * np.array(sizes)).any()


def test_chance_seldom_makes_a_trend_and_one_surge_makes_no_other():
    rng = np.random.default_rng(0)
    shares = rng.dirichlet(np.ones(12))
    assert sum(trends(rng.multinomial(2000, shares), rng.multinomial(300, shares)).any() for _ in range(200)) <= 4
    assert trends(np.array([500, 500, 500, 500]), np.array([2000, 100, 110, 90])).tolist() == [1, 0, 0, 0]


def test_stock_texts_that_come_every_month_are_new_rows_and_no_trend():
    rng, shares = np.random.default_rng(0), 1 / np.arange(1, 61)
    stock = rng.permutation(JANUARY)[:60]
    months = [rng.choice(stock, 1000, p=shares / shares.sum()).tolist() for _ in range(3)]
    run = SwarmClusterer(3).fit(months[0])
    for texts in months[1:]:
        run = continued(run, texts)
        assert (run.summary_["new_documents"], changes(run)) == (1000, {})
    assert continued(run, months[2][::-1]).summary_["new_documents"] == 0
    assert continued(run, [*months[0], *months[1], *months[2], *months[0][:70]]).summary_["new_documents"] == 70


@given(st.lists(st.integers(0, 400), min_size=4, max_size=4))
def test_fishers_test_agrees_with_scipy(table):
    expected = (stats.fisher_exact([table[:2], table[2:]], side).pvalue for side in ("less", "greater"))
    assert _fisher(*table) == pytest.approx(min(expected), rel=1e-6, abs=1e-200)
