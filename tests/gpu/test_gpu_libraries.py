"""What the backend assumes of CuPy and cuML."""

import numpy as np
import pytest
from scipy import sparse


@pytest.mark.parametrize(
    "mistake",
    [
        lambda array, xp: array + np.ones(2),
        lambda array, xp: np.ones(2) * array,
        lambda array, xp: np.asarray(array),
        lambda array, xp: np.ones(2)[array > 0],
        lambda array, xp: xp.where(np.ones(2, bool), array, 0),
        lambda array, xp: range(array.argmax()),
    ],
)
def test_mixing_host_and_device_arrays_is_refused(gpu, mistake):
    with pytest.raises((TypeError, IndexError)):
        mistake(gpu.to_device(np.ones(2)), gpu.xp)


def test_arrays_and_matrices_travel_both_ways(gpu):
    matrix = sparse.random(5, 4, 0.5, "csr", np.float32, random_state=0)
    twice = gpu.to_device(gpu.to_device(matrix))
    assert (gpu.to_host(gpu.to_host(twice)) != matrix).nnz == 0
    product = twice @ gpu.to_device(np.eye(4, dtype=np.float32))
    np.testing.assert_allclose(gpu.to_host(product), matrix.toarray())


def test_without_cuml_scikit_learn_runs_on_the_host(emulated_gpu):
    points = emulated_gpu.to_device(np.array([[0.0], [0.1], [5.0], [5.1]]))
    labels = emulated_gpu.kmeans(points, 2, 1, 0).get()
    assert labels[0] == labels[1] != labels[2] == labels[3]
    assert emulated_gpu.library == "scikit-learn"
    assert isinstance(emulated_gpu.to_library(points), np.ndarray)


def test_importing_cuml_leaves_cupy_its_memory_pool(cuml):
    import cupy

    assert cupy.cuda.get_allocator() == cupy.get_default_memory_pool().malloc


def test_the_real_cuml_takes_the_settings_that_we_give_it(cuml, emulated_gpu, monkeypatch):
    class Fitting(Exception):
        pass

    def stop(model, *arrays, sample_weight=None):
        if isinstance(model, cuml.SVC):
            model._get_gamma(arrays[0].get())  # the first thing that its fit computes
        raise Fitting(model.get_params())

    monkeypatch.setattr(cuml.KMeans, "fit", stop)
    monkeypatch.setattr(cuml.SVC, "fit", stop)
    emulated_gpu._cuml = cuml
    with pytest.raises(Fitting, match="'init': 'k-means[+][+]'"):
        emulated_gpu.kmeans(np.eye(2), 2, 1, 0)
    constant = emulated_gpu.to_device(np.zeros((2, 2), np.float32))
    with pytest.raises(Fitting, match="'max_iter': 7"):
        emulated_gpu.fit_svc(constant, np.array([4.0, -2.0]), 7, 1e-3)
