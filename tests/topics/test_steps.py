from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.linear_model import Ridge
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from swarmtext import Watch
from swarmtext.backends import choose_backend
from swarmtext.backends.cpu import products as cpu_products
from swarmtext.backends.cpu.backend import CpuBackend
from swarmtext.backends.cpu.kmeans import sampled_kmeans
from swarmtext.engine import resuming
from swarmtext.topics import algebra, fitness
from swarmtext.topics.choosing_k import modularities
from swarmtext.topics.description import map_positions
from swarmtext.topics.fitness import neighbour_gains
from swarmtext.topics.graph import averaging, largest, neighbour_graph
from swarmtext.topics.paper import paper_weights
from swarmtext.topics.scores import cluster_scores
from swarmtext.topics.selection import resized


@pytest.fixture
def weights():
    rng = np.random.default_rng(0)
    dense = (rng.random((30, 12)) * (rng.random((30, 12)) < 0.4)).astype(np.float32)
    dense[3] = 0
    return dense


@pytest.fixture
def masks():
    return np.random.default_rng(1).random((6, 12)) < np.linspace(0, 1, 6)[:, None]


def test_mad_matches_its_definition(backend, weights, masks):
    expected = [
        np.mean([np.abs(x - x.mean()).mean() if len(x := row[mask & (row > 0)]) else 0 for row in weights])
        for mask in masks
    ]
    scores = fitness.MeanAbsoluteDifference(sparse.csr_matrix(weights), backend)(backend.to_device(masks))
    assert backend.to_host(scores) == pytest.approx(expected, abs=1e-6)


def test_cluster_contrast_matches_its_definition(backend, weights, masks):
    labels = np.arange(30) % 3

    def score(row, mask):
        others = weights[(labels == labels[row]) & (np.arange(30) != row)].mean(axis=0)
        x = weights[row] * mask
        return x @ (others - weights.mean(axis=0)) / (x @ x + fitness.LEAST_ENERGY)

    scores = fitness.ClusterContrast(sparse.csr_matrix(weights), labels, backend)(backend.to_device(masks))
    expected = [np.mean([score(row, mask) for row in range(30)]) for mask in masks]
    assert backend.to_host(scores) == pytest.approx(expected, abs=1e-5)


def test_gains_match_their_definition(backend, weights):
    rows = sparse.csr_matrix(weights)
    links = neighbour_graph(rows, None, 3, backend)
    assert (links != links.T).nnz == 0 and not links.diagonal().any() and links[3].nnz == 0
    smoothing, energy = averaging(links), (weights**2).sum(axis=0)
    agreement = (weights * (smoothing @ weights)).sum(axis=0) - weights.sum(axis=0) ** 2 / 30
    assert neighbour_gains(rows, smoothing) == pytest.approx(agreement / (energy + np.median(energy)), abs=1e-5)


@pytest.mark.parametrize("rank", [2, 12])
def test_components_keep_the_products_between_rows(backend, weights, rank):
    rows = weights[:, np.arange(12) % rank]
    points = algebra.sparse_components(sparse.csr_matrix(rows), 20, np.random.default_rng(0), backend)
    assert backend.to_host(points @ points.T) == pytest.approx(rows @ rows.T, abs=0.02)


def test_ridge_agrees_with_scikit_learn(weights):
    targets = algebra.one_hot(np.arange(30) % 3, 3)
    found = algebra.ridge(sparse.csr_matrix(weights[:, :8]), weights[:, 8:], targets, 0.5)
    assert found == pytest.approx(Ridge(0.5, fit_intercept=False).fit(weights, targets).coef_.T, abs=1e-3)


@given(st.lists(st.booleans(), min_size=8, max_size=8), st.integers(1, 8))
def test_resizing_changes_as_few_bits_as_it_can(mask, size):
    before = np.array([mask])
    after = resized(np, before, size)
    assert after.sum() == size and (after ^ before).sum() == abs(size - before.sum())


def test_modularity_of_two_separate_pairs():
    assert modularities(np.kron(np.eye(2), [[0, 1], [1, 0]]))[1:5].tolist() == [0, 0.5, 0.125, -0.25]


def test_the_papers_weights():
    weights = paper_weights(sparse.csr_matrix([[3, 1], [0, 2]])).toarray()
    assert weights == pytest.approx(np.array([[3 * np.log(2), 0], [0, 0]]))


def test_scores_on_a_worked_example():
    scores = cluster_scores(list("aaaabb"), [0, 0, 0, 1, 1, 1])
    expected = {"accuracy": 5 / 6, "precision": 8 / 9, "recall": 5 / 6, "f_measure": (4 * 6 / 7 + 2 * 4 / 5) / 6}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


@given(st.lists(st.tuples(st.sampled_from("abcdefg"), st.integers(0, 3)), min_size=1, max_size=40))
def test_scores_agree_with_scikit_learn(pairs):
    labels, clusters = zip(*pairs, strict=True)
    scores, table = cluster_scores(labels, np.array(clusters)), contingency_matrix(labels, clusters)
    assert scores["nmi"] == pytest.approx(normalized_mutual_info_score(labels, clusters), abs=1e-9)
    assert scores["ari"] == pytest.approx(adjusted_rand_score(labels, clusters), abs=1e-9)
    assert scores["accuracy"] == table[linear_sum_assignment(table, maximize=True)].sum() / len(pairs)


def test_a_resumed_search_replays_the_scores_that_were_stored(monkeypatch):
    watch, scored, cpu = Watch(checkpoints={}), [], choose_backend("cpu")
    batches = [np.random.default_rng(turn).random((2 + turn, 5)) < 0.5 for turn in range(7)]

    def count_bits(masks):
        scored.append(len(masks))
        return masks.sum(axis=1)

    # The clock passes the time between checkpoints at every third generation.
    monkeypatch.setattr(resuming, "monotonic", lambda: 0.4 * resuming.SECONDS_BETWEEN_CHECKPOINTS * len(scored))
    for expected in ([2, 3, 4, 5, 6, 7], [6, 7, 8]):
        scored.clear()
        with pytest.raises(KeyboardInterrupt), resuming.resumable(count_bits, watch, cpu) as scores:
            assert all((scores(masks) == masks.sum(axis=1)).all() for masks in batches[: expected[-1] - 1])
            raise KeyboardInterrupt
        assert scored == expected


def test_the_maps_islands_do_not_overlap():
    labels = np.arange(300) % 6
    places = map_positions(np.random.default_rng(0).normal(size=(300, 5)), labels)
    centres = np.array([places[labels == cluster].mean(axis=0) for cluster in range(6)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == labels).mean() > 0.98


@given(st.integers(1, 300), st.integers(1, 20))
def test_the_grouped_search_finds_the_largest_values(rows, count):
    block, count = np.random.default_rng(rows).integers(-20, 30, (rows, 4)).astype(np.float32), min(count, rows)
    block[:, 0] = 0
    found, values = largest(np, block, count)
    assert (values == -np.sort(-np.maximum(block.T, 0))[:, :count]).all()
    assert (np.take_along_axis(block.T, found, axis=1) == values)[values > 0].all()
    assert all(len(set(places[kept])) == kept.sum() for places, kept in zip(found, values > 0, strict=True))


def test_similarities_are_the_products_with_some_rows(backend, weights):
    rows = sparse.csr_matrix(weights)
    for some in (slice(2, 9), slice(3, 4)):
        found = backend.to_host(backend.similarities(rows.tocsc(), rows[some]))
        assert found == pytest.approx(weights @ weights[some].T, abs=1e-6)


@pytest.mark.parametrize("threads", [1, 3])
def test_the_compiled_contrast_equals_scipys(weights, masks, monkeypatch, threads):
    contrast = fitness.ClusterContrast(sparse.csr_matrix(weights), np.arange(30) % 3, choose_backend("cpu"))
    expected = contrast(masks)
    monkeypatch.setattr("swarmtext.backends.cpu.backend._SMALL_GENERATION", 0)
    monkeypatch.setattr("swarmtext.backends.cpu.masks._LEAST_TASK", 0)
    monkeypatch.setattr("swarmtext.backends.cpu.masks.THREADS", threads)
    assert contrast(masks) == pytest.approx(expected, abs=1e-7)
    assert contrast(np.tile(masks, (15, 1))) == pytest.approx(np.tile(expected, 15), abs=1e-7)  # in several tiles


def test_numba_takes_over_the_products_once_it_would_have_paid(weights, monkeypatch):
    rows, backend, compiled = sparse.csr_matrix(weights), CpuBackend(), []
    expected, real = backend.products(rows, rows), cpu_products.sparse_products
    monkeypatch.setattr("swarmtext.backends.cpu.backend._SMALL_PRODUCT", 0)
    monkeypatch.setattr("swarmtext.backends.cpu.backend._WORTH_NUMBA", 6000)
    monkeypatch.setattr(cpu_products, "sparse_products", lambda *given: compiled.append(1) or real(*given))
    monkeypatch.setattr("swarmtext.backends.cpu.backend.sys", SimpleNamespace(modules=(loaded := {})))
    assert all((backend.products(rows, rows) == expected).all() for _ in range(6))
    assert 0 < len(compiled) < 6
    before = len(compiled)
    assert (backend.products(rows[:1], rows) == expected[:1]).all() and len(compiled) == before
    loaded["numba"] = True  # then there is nothing to wait for
    assert (CpuBackend().products(rows, rows) == expected).all() and len(compiled) == before + 1


@given(st.integers(1, 12), st.integers(0, 60), st.integers(1, 4))
def test_quick_kmeans_leaves_no_cluster_empty(k, spare, starts):
    points = np.random.default_rng(spare).normal(size=(k + spare, 3)).astype(np.float32)
    assert set(sampled_kmeans(points, k, starts, 0)) == set(range(k))


def test_quick_kmeans_is_as_tight_as_scikit_learns():
    points = make_blobs(6000, 10, centers=15, cluster_std=4, random_state=0)[0].astype(np.float32)
    labels = sampled_kmeans(points, 15, 6, 0)
    inertia = sum(np.var(points[labels == c], axis=0).sum() * (labels == c).sum() for c in range(15))
    assert inertia < 1.02 * KMeans(15, n_init=6, random_state=0).fit(points).inertia_
