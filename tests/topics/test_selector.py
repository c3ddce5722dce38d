import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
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
