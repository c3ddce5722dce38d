import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from swarmtext.routing.problem import TrainingSet
from swarmtext.routing.profiles import ProfileFitter

COUNTS = np.random.default_rng(0).poisson(0.05 + 0.3 * (np.arange(90) % 3 == np.arange(60)[:, None] % 3))
POINTS, CLASSES = normalize(COUNTS).astype(np.float32), np.arange(60) % 3


def rows_of(points, classes, backend):
    return TrainingSet.of_matrix(points, classes, np.arange(len(classes)), backend)


def test_profiles_are_smoothed_naive_bayes_plus_centroids(backend):
    fitter = ProfileFitter(rows_of(sparse.csr_matrix(POINTS), CLASSES, backend))
    totals = POINTS.T @ np.eye(3)[CLASSES]
    overall = totals.sum(axis=1, keepdims=True)
    smoothed = totals + overall / 3
    bayes = np.log(smoothed / smoothed.sum(axis=0) / overall)
    expected = 0.7 * POINTS @ (fitter.scales[0] * bayes + fitter.scales[1] * normalize(totals, axis=0))
    values = fitter.fit(0.7).values([sparse.csr_matrix(POINTS)], backend)
    assert np.allclose(values, expected - expected.mean(axis=1, keepdims=True), atol=1e-5)


def test_held_out_values_are_those_of_profiles_that_never_saw_the_fold(backend):
    points, fold = sparse.csr_matrix(POINTS), np.arange(60) % 4
    fitter = ProfileFitter(rows_of(points, CLASSES, backend))
    values = fitter.held_out(fold)
    for held in range(4):
        apart = ProfileFitter(rows_of(points[fold != held], CLASSES[fold != held], backend))
        apart.scales = fitter.scales
        assert np.allclose(values[fold == held], apart.fit(1.0).values([points[fold == held]], backend), atol=1e-5)
    assert np.mean(values.argmax(axis=1) == CLASSES) > 0.9
