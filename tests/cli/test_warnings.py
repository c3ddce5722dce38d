"""Drift in a day's file, and topics that follow a brand."""

import numpy as np
import pytest

from swarmtext import read_corpus
from swarmtext.errors import InputError
from swarmtext.jobs.brands import mirrored_columns, names_in_texts
from swarmtext.jobs.drift import mix_drift, review_drift
from swarmtext.text.words import Analyzer


@pytest.mark.parametrize(("classes", "rows"), [(2, 30), (7, 40), (7, 5000), (77, 100)])
def test_samples_of_the_training_data_seldom_raise_an_alarm(classes, rows):
    rng = np.random.default_rng(0)
    shares, names = rng.dirichlet(np.full(classes, 3.0)), list(map(str, range(classes)))
    assert sum(bool(mix_drift(rng.multinomial(rows, shares), shares, names)) for _ in range(200)) <= 2
    assert sum(bool(review_drift(rng.binomial(rows, 0.2), rows, 0.2)) for _ in range(200)) <= 2


def test_real_drift_is_named():
    assert "a is 80% here against 30%" in mix_drift([80, 10, 10], np.array([0.3, 0.3, 0.4]), "abc")
    assert "a is 90% here against 60%" in mix_drift([80, 10, 10], np.array([0.3, 0.3, 0.4]), "aac")
    assert mix_drift([55, 5, 40], np.array([0.3, 0.3, 0.4]), "aac") is None
    assert "50% here against 5%" in review_drift(50, 100, 0.05)
    assert review_drift(3, 3, 0.05) is None


def test_only_a_column_that_the_clusters_repeat_is_a_mirror(desk, tmp_path):
    rng = np.random.default_rng(0)
    clusters = rng.integers(10, size=300)
    rows = [("word", row, rng.integers(100), "same", f"brand {cluster}") for row, cluster in enumerate(clusters)]
    corpus = read_corpus(desk.write(tmp_path / "a.csv", ("text", "Id", "Agent", "Shop", "Brand"), rows))
    assert mirrored_columns(corpus, clusters) == [{"column": "Brand", "nmi": pytest.approx(1)}]


def test_names_go_and_the_ordinary_words_in_them_stay(desk, tmp_path):
    rows = [
        ("Bank of Atlantis lost my credit card", "BANK OF ATLANTIS, NATIONAL ASSOCIATION"),
        ("Zenith froze my bank account", "Zenith Credit Ltd"),
        ("my bank refused credit", "A-1 Loans"),
        ("A-1 Loans rang at night", "A-1 Loans"),
        ("买的蓝鲸鲸手机屏幕碎了", "蓝鲸鲸"),
        ("华为的电池不耐用", "华为技术有限公司"),
        ("技术人员态度差", ""),
    ]
    corpus = read_corpus(desk.write(tmp_path / "a.csv", ("text", "Brand"), rows))
    analyzer = Analyzer(stop_words=names_in_texts(corpus, "brand"))
    left = ["".join(analyzer.tokens(text)) for text in corpus.texts]
    assert left == [
        "lostmycreditcard",
        "frozemybankaccount",
        "mybankrefusedcredit",
        "rangatnight",
        "买的手机屏幕碎了",
        "的电池不耐用",
        "技术人员态度差",
    ]
    with pytest.raises(InputError, match="beside the text"):
        names_in_texts(corpus, "text")
