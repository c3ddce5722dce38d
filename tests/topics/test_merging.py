from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score as nmi

from swarmtext import Watch
from swarmtext.text.han import MARK, han_counts
from swarmtext.topics.annealing import annealed
from swarmtext.topics.merging import Cohesion, Tree, search_merges
from swarmtext.topics.settings import TopicOptions, topic_settings


def random_links(count, seed):
    links = np.random.default_rng(seed).poisson(1, (count, count)) ** 3
    return (links + links.T).astype(float)


@given(st.integers(2, 30), st.integers(0, 99))
def test_each_cut_adds_one_topic(count, seed):
    backend, cuts = (
        topic_settings(TopicOptions(backend="cpu")).backend,
        np.random.default_rng(seed).random((5, count - 1)),
    )
    roots = Tree(random_links(count, seed), backend).roots(cuts < 0.3)
    assert [len(set(row)) for row in roots] == (1 + (cuts < 0.3).sum(axis=1)).tolist()


def test_cohesion_matches_its_definition(backend):
    links, topics = random_links(9, 0), np.random.default_rng(0).permuted(np.tile(np.arange(9) % 3, (4, 1)), axis=1)

    def expected(own):
        joint = np.eye(3)[own].T @ links @ np.eye(3)[own] / links.sum()
        volumes, inside = joint.sum(axis=1), joint.diagonal()
        gain = inside @ np.log(inside / volumes**2) + (1 - inside.sum()) * np.log(
            (1 - inside.sum()) / (1 - volumes @ volumes)
        )
        return gain / np.sqrt(-volumes @ np.log(volumes))

    found = backend.to_host(Cohesion(links, backend)(backend.to_device(topics)))
    assert found == pytest.approx(list(map(expected, topics)), abs=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_search_finds_the_best_of_all_cuts(seed):
    links, settings = random_links(16, seed), topic_settings(TopicOptions(backend="cpu", random_state=seed))
    every = np.array([np.isin(np.arange(15), cut) for cut in combinations(range(15), 4)])
    best = Cohesion(links, settings.backend)(Tree(links, settings.backend).roots(every)).max()
    assert search_merges(links, 5, np.random.default_rng(seed), settings, Watch())[1].score == pytest.approx(best)


def test_a_large_topic_stays_whole_beside_small_ones():
    topics = np.array([0] * 8 + [1, 2, 3])
    links = np.where(topics[:, None] == topics, 10.0, 0.5) + 60 * np.eye(11)
    found, _ = search_merges(links, 4, np.random.default_rng(0), topic_settings(TopicOptions(backend="cpu")), Watch())
    assert nmi(topics, found) == pytest.approx(1)


def test_annealing_mends_a_poor_start(backend):
    rng, topics = np.random.default_rng(0), np.arange(600) % 3
    counts = sparse.csr_matrix(
        rng.random((600, 90)) < np.where(np.arange(90) % 3 == topics[:, None], 0.2, 0.01), dtype="f"
    )
    start = np.where(rng.random(600) < 0.3, topics, rng.integers(3, size=600))
    chances = backend.to_host(annealed(counts, start, rng, backend))
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-4) and (chances.argmax(axis=1) == topics).mean() > 0.95


@given(st.lists(st.text("电梯𠀀a ，", max_size=8), max_size=5))
def test_characters_and_their_pairs_are_counted(texts):
    counts, terms = han_counts(texts)
    for text, row in zip(texts, counts.toarray(), strict=True):
        pieces = [text[at : at + size] for size in (1, 2) for at in range(len(text) - size + 1)]
        wanted = [MARK + piece for piece in pieces if not set(piece) & set("a ，")]
        assert sorted(np.repeat(terms, row.astype(int))) == sorted(wanted)
