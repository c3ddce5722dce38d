"""Texts that are repeated, and texts that fit no topic."""

import numpy as np
import pytest
from sklearn.metrics import normalized_mutual_info_score as nmi

from swarmtext import SwarmClusterer, read_corpus

NON_ANSWERS = ["No comment", "n/a", "Dont know", "Nothing to add", "没有意见"]


@pytest.mark.parametrize("k", [None, 5])
def test_a_much_repeated_text_is_a_topic_of_its_own(planted, k):
    alerts = [f"Nightly backup heartbeat missed {run % 7}" for run in range(100)]
    clusterer = SwarmClusterer(k).fit([*planted[0], *alerts])
    assert nmi([*planted[1], *["alert"] * 100], clusterer.labels_) == pytest.approx(1)
    largest = clusterer.summary_["clusters"][0]
    assert largest["size"] == 100 and "backup" in " ".join(largest["keywords"]) and largest["stability"] > 0.9


def test_a_much_repeated_text_is_always_sampled(planted, monkeypatch):
    monkeypatch.setattr("swarmtext.topics.sample.MOST_SAMPLED", 100)
    labels = SwarmClusterer(5).fit_predict([*planted[0], *["Nightly backup heartbeat missed"] * 100])
    assert labels[-1] not in labels[:160]


@pytest.mark.parametrize("k", [None, 4])
def test_non_answers_are_marked_and_left_out(planted, k):
    texts = [*planted[0], *NON_ANSWERS * 25]
    clusterer = SwarmClusterer(k).fit(texts)
    found = clusterer.assign(texts)
    assert [bool(reason) for reason in found.review] == [False] * 160 + [True] * 125
    assert (found.cluster == clusterer.labels_).all() and found.cluster.min() == 0
    assert [topic["size"] for topic in clusterer.summary_["clusters"]] == [40] * 4
    assert max(row for topic in clusterer.summary_["clusters"] for row in topic["typical"]) < 160


def test_a_text_on_another_subject_is_marked_though_it_shares_a_word(planted):
    story = (
        "the striker scored twice before halftime, and the coach praised goalkeeper, defenders, referee and supporters"
    )
    texts = [f"{story} {word}" for word in ("balance", "signal", "driver", "parcels", "invoices")]
    assert all(SwarmClusterer(4).fit(planted[0]).assign(texts).review)


def test_topics_are_numbered_by_size_with_copies_counted(planted):
    texts = [*planted[0], *planted[0][40:80], *planted[0][40:60], *planted[0][120:130]]
    clusterer = SwarmClusterer(4).fit(texts)
    assert [topic["size"] for topic in clusterer.summary_["clusters"]] == np.bincount(clusterer.labels_).tolist()
    assert np.bincount(clusterer.labels_).tolist() == [100, 50, 40, 40]


def test_no_seed_changes_k():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(0, 400, 15)) for _ in range(300)]
    assert len({SwarmClusterer(random_state=seed).fit(texts).summary_["k"] for seed in range(4)}) == 1


def test_news_among_real_complaints_is_marked(corpora):
    complaints, news = (read_corpus(corpora / name).texts for name in ("complaints-zh.csv", "thucnews-titles.csv"))
    clusterer = SwarmClusterer().fit(complaints[::2])
    assert np.mean(np.array(clusterer.assign(news[::100]).review) != "") > 0.8
    assert np.mean(np.array(clusterer.assign(complaints[1::2]).review) != "") < 0.06


def test_ways_of_writing_a_non_answer_do_not_vouch_for_each_other(corpora):
    news, non_answers = read_corpus(corpora / "thucnews-titles.csv").texts, ["没意见", "没有意见", "暂无", "暂无意见"]
    assert all(SwarmClusterer(5).fit([*news[::20], *non_answers * 12]).assign(non_answers).review)
