"""Small SVM problems, and scikit-learn's answers to them."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from swarmtext.backends.base import SvmTrial


def trial(gammas, costs, start=None):
    return SvmTrial(np.array(gammas, np.float32), np.array(costs, np.float32), start)


class Case:
    def __init__(self, rows, classes=2, folds=1, views=1, dimensions=6, seed=0):
        rng = np.random.default_rng(seed)
        self.classes = rng.permutation(np.arange(rows, dtype=np.int32) % classes)
        points = rng.normal(size=(views, rows, dimensions)) + rng.normal(size=(classes, dimensions))[self.classes]
        points /= np.linalg.norm(points, axis=2, keepdims=True)
        points[:, 1:3] = points[:, :1]  # duplicates
        self.distances = np.stack([cdist(view, view, "sqeuclidean") for view in points]).astype(np.float32)
        self.training = np.arange(rows) % max(folds, 4) != np.arange(folds)[:, None]
        self.weights = np.ones(rows, np.float32)

    def solve(self, backend, trials, tolerance=1e-3, steps_per_row=100):
        own = self.classes == np.arange(len(trials[0].costs) if trials else 1)[:, None]
        arrays = map(backend.to_device, (self.distances, own, self.training * self.weights))
        return backend.solve_svms(*arrays, trials, tolerance, steps_per_row)

    def kernel(self, setting):
        return np.exp(-np.tensordot(setting.gammas.astype(float), self.distances, 1))

    def reference(self, setting):
        """Decision values as (classes, folds, rows)."""
        kernel = self.kernel(setting)

        def fitted(own, costs, training):
            model = SVC(kernel="precomputed", class_weight=dict(enumerate(costs.tolist())), tol=1e-6)
            model.fit(
                kernel[training][:, training], (self.classes[training] == own).astype(int), self.weights[training]
            )
            return model.decision_function(kernel[:, training])

        return np.array([[fitted(*problem, rows) for rows in self.training] for problem in enumerate(setting.costs)])
