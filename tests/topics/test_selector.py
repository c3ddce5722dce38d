import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.utils.estimator_checks import parametrize_with_checks

from swarmtext import MayflySelector
from swarmtext.backends import choose_backend
from swarmtext.topics.fitness import MeanAbsoluteDifference


@parametrize_with_checks([MayflySelector(population=4, iterations=2, backend="cpu")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_it_selects_the_topics_words(planted, backend):
    texts, labels = planted
    steps = TfidfVectorizer(), MayflySelector(backend=backend.name), Normalizer(), KMeans(4, n_init=5, random_state=0)
    pipeline = make_pipeline(*steps)
    assert nmi(labels, pipeline.fit_predict(texts)) > 0.9
    selected = pipeline[:2].get_feature_names_out()
    filler = [word for word in selected if len(word) == 4 and word.endswith("o")]
    assert pipeline[1].support_.mean() <= 0.25 and len(selected) - len(filler) >= 35  # of the topics' 40 words


def test_the_paper_preset_raises_mad(planted):
    weights = TfidfVectorizer().fit_transform(planted[0])
    selector = MayflySelector(preset="paper", iterations=20).fit(weights)
    mad = MeanAbsoluteDifference(weights, choose_backend("cpu"))(np.array([selector.support_]))[0]
    assert selector.fitness_ == pytest.approx(mad, rel=1e-4) and mad > selector.history_[0].best


def planted():
    """Four columns settle the class between them. Six more repeat the strongest, at other scales."""
    rng = np.random.default_rng(0)
    X = rng.standard_normal((600, 800))
    y = np.where(X[:, :4] @ [2, 1, 1, 1] > 0, "yes", "no")
    X[:, 4:10] = (X[:, :1] + 0.3 * X[:, 4:10]) * np.geomspace(1e-4, 1e4, 6) + 1e6
    X[:, 10] = 5
    return X, y


@pytest.mark.parametrize("optimizer", ["mayfly", "genetic"])
def test_with_a_label_it_selects_columns_that_add_to_each_other(optimizer, backend):
    selector = MayflySelector(n_features=4, optimizer=optimizer, backend=backend.name).fit(*planted())
    assert len(kept := selector.get_support(indices=True).tolist()) == 4
    assert optimizer != "mayfly" or kept == [0, 1, 2, 3]


def test_its_fitness_is_that_of_a_ridge_regression_whether_sparse_or_dense():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.4, (80, 5)) * rng.random(5), rng.integers(3, size=80)
    dense, thin = (MayflySelector(n_features=5, backend="cpu").fit(each, y) for each in (X, sparse.csr_matrix(X)))
    scaled, classes = X * np.sqrt((X != 0).mean(axis=0)) / X.std(axis=0), np.eye(3)[y]
    fitted, centred = Ridge(8).fit(scaled, classes).predict(scaled), classes - classes.mean(axis=0)
    assert dense.fitness_ == pytest.approx(thin.fitness_, rel=1e-4)
    assert dense.fitness_ == pytest.approx((fitted * centred).sum() / (centred**2).sum(), rel=1e-4)


@pytest.mark.parametrize("offset", [2000, 1e9])
def test_a_sparse_column_may_lie_far_from_zero(offset, backend):
    X, y = planted()
    X = np.hstack([X[:, :30] + offset, X[:, 30:60] > 1])
    dense, thin = (MayflySelector(n_features=4, backend=backend.name).fit(each, y) for each in (X, sparse.csr_array(X)))
    assert thin.get_support(indices=True).tolist() == [0, 1, 2, 3]
    assert thin.fitness_ == pytest.approx(dense.fitness_, rel=1e-4)


def test_a_label_is_needed_and_enough_columns():
    X, y = planted()
    for selector, labels, reason in (3, None, "requires y"), (900, y, "800"), (3, y[:1].repeat(600), "one class"):
        with pytest.raises(ValueError, match=reason):
            MayflySelector(n_features=selector).fit(X, labels)


@parametrize_with_checks([MayflySelector(n_features=1, population=4, iterations=2, backend="cpu")])
def test_with_a_label_it_is_a_scikit_learn_selector(estimator, check):
    check(estimator)
