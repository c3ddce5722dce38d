import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.engine.routing.problem import Rows
from swarmtext.engine.routing.profiles import ProfileFitter

COUNTS = np.random.default_rng(0).poisson(0.05 + 0.3 * (np.arange(90) % 3 == np.arange(60)[:, None] % 3))
POINTS, CLASSES = normalize(COUNTS).astype(np.float32), np.arange(60) % 3


def test_profiles_are_smoothed_naive_bayes_plus_centroids(backend):
    fitter = ProfileFitter(Rows([sparse.csr_matrix(POINTS)], CLASSES, 3, backend))
    totals = POINTS.T @ np.eye(3)[CLASSES]
    overall = totals.sum(axis=1, keepdims=True)
    smoothed = totals + overall / 3
    bayes = np.log(smoothed / smoothed.sum(axis=0) / overall)
    expected = 0.7 * POINTS @ (fitter.scales[0] * bayes + fitter.scales[1] * normalize(totals, axis=0))
    values = fitter.fit(np.ones(60, bool), 0.7).values([sparse.csr_matrix(POINTS)], backend)
    assert np.allclose(values, expected - expected.mean(axis=1, keepdims=True), atol=1e-5)


def test_held_out_values_ignore_their_own_folds_labels(backend):
    fitter, fold = ProfileFitter(Rows([sparse.csr_matrix(POINTS)], CLASSES.copy(), 3, backend)), np.arange(60) % 4
    before = fitter.held_out(fold, np.array([0]))
    fitter.rows.classes[fold == 0] = 2
    assert np.array_equal(fitter.held_out(fold, np.array([0])), before)
    assert np.mean(before.argmax(axis=1) == CLASSES[fold == 0]) > 0.9
