import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge

from swarmtext.engine.clustering import algebra, fitness
from swarmtext.engine.clustering.gains import neighbour_gains
from swarmtext.engine.clustering.graph import averaging, largest, modularity, neighbour_graph
from swarmtext.engine.clustering.layout import islands
from swarmtext.engine.clustering.paper import paper_weights
from swarmtext.engine.clustering.scores import cluster_scores
from swarmtext.engine.clustering.selection import resized


@pytest.fixture
def weights():
    rng = np.random.default_rng(0)
    dense = (rng.random((30, 12)) * (rng.random((30, 12)) < 0.4)).astype(np.float32)
    dense[3] = 0
    return dense


@pytest.fixture
def masks():
    return np.random.default_rng(1).random((6, 12)) < np.linspace(0, 1, 6)[:, None]


def test_mad_matches_its_definition(backend, weights, masks, monkeypatch):
    monkeypatch.setattr(fitness, "BLOCK_ENTRIES", 50)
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
    links = sparse.csr_matrix(np.kron(np.eye(2), [[0, 1], [1, 0]]))
    assert [modularity(links, np.array(x)) for x in ([0, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 1])] == [0.5, 0, -0.5]


def test_the_papers_weights():
    weights = paper_weights(sparse.csr_matrix([[3, 1], [0, 2]])).toarray()
    assert weights == pytest.approx(np.array([[3 * np.log(2), 0], [0, 0]]))


def test_scores_on_a_worked_example():
    scores = cluster_scores(list("aaaabb"), [0, 0, 0, 1, 1, 1])
    expected = {"accuracy": 5 / 6, "precision": 8 / 9, "recall": 5 / 6, "f_measure": (4 * 6 / 7 + 2 * 4 / 5) / 6}
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_the_maps_islands_do_not_overlap():
    labels = np.arange(300) % 6
    places = islands(np.random.default_rng(0).normal(size=(300, 5)), labels)
    centres = np.array([places[labels == cluster].mean(axis=0) for cluster in range(6)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == labels).mean() > 0.98


@given(st.integers(1, 300), st.integers(1, 20))
def test_the_grouped_search_finds_the_largest_values(columns, count):
    block, count = np.random.default_rng(columns).integers(0, 50, (4, columns)), min(count, columns)
    found = largest(np, block, count)
    assert (np.sort(np.take_along_axis(block, found, axis=1)) == np.sort(block)[:, -count:]).all()
    assert all(len(set(row)) == count for row in found)
