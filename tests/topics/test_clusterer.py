import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import normalized_mutual_info_score as nmi
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from swarmtext import InputError, Optimizer, SwarmClusterer, Watch, load, read_corpus
from swarmtext.backends import choose_backend, memory_budget
from swarmtext.text.documents import TermCounts, Texts
from swarmtext.text.encoder import Encoder


@pytest.fixture(scope="module")
def fitted(planted):
    return SwarmClusterer(4, backend="cpu").fit(planted[0])


def test_it_finds_planted_topics_with_a_quarter_of_the_terms(planted, backend):
    texts, labels = planted
    clusterer = SwarmClusterer(4, backend=backend.name).fit(texts)
    assert nmi(labels, clusterer.labels_) > 0.95
    assert (
        len(clusterer.model_.assigner.terms)
        == clusterer.summary_["terms_kept"]
        <= clusterer.summary_["terms_total"] / 4
    )


def test_the_search_improves_on_its_start():
    rng, labels = np.random.default_rng(0), np.arange(900) % 12
    rows = ([*rng.integers(0, 12, 2) + 8 * own, *rng.integers(0, 300, 5)] for own in labels)
    history = SwarmClusterer(12).fit([" ".join(f"w{word}" for word in row) for row in rows]).history_
    assert history[-1].best > history[0].best


def test_it_chooses_k_and_shows_why(planted):
    summary = SwarmClusterer().fit(planted[0]).summary_
    assert summary["k"] == max(summary["k_evidence"], key=lambda entry: entry["score"])["k"] == 4
    assert len(summary["k_evidence"]) > 4


def test_clusters_are_described(fitted, planted):
    clusters = json.loads(json.dumps(fitted.summary_, allow_nan=False))["clusters"]
    words = {word for cluster in clusters for word in cluster["keywords"]}
    assert {"invoices", "parcels", "噪音"} <= words and not {"invoic", "xxxx", "xx"} & words
    for cluster in clusters:
        assert cluster["size"] == (fitted.labels_ == cluster["cluster"]).sum()
        assert set(fitted.labels_[cluster["typical"]]) == {cluster["cluster"]}
        assert cluster["stability"] > 0.8
    rows, places = fitted.map_
    assert places.shape == (len(rows), 2) and np.isfinite(places).all()


def test_clusters_of_noise_are_called_unstable():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{word}" for word in rng.integers(0, 400, 15)) for _ in range(300)]
    runs = [SwarmClusterer(5, random_state=seed).fit(texts).summary_["clusters"] for seed in range(3)]
    assert max(cluster["stability"] for clusters in runs for cluster in clusters) < 0.5


def test_a_stored_model_repeats_the_clusters_in_any_batch(fitted, planted, tmp_path):
    fitted.save(tmp_path / "model.npz")
    loaded, texts = load(tmp_path / "model.npz"), planted[0]
    assert loaded.n_clusters == 4
    assert (loaded.predict(texts) == fitted.labels_).all()
    assert [loaded.predict([text.upper()])[0] for text in texts[::9]] == fitted.labels_[::9].tolist()


def test_texts_with_no_selected_term_go_by_their_spelling(fitted):
    assignment = fitted.assign(["invoicez overdraftt", "courrier parcelz", "brodband wireles", " ", None])
    assert assignment.cluster.tolist() == [*fitted.labels_[[0, 40, 80]], -1, -1]
    assert all(assignment.review)


def test_a_large_corpus_is_fitted_on_a_sample(planted, monkeypatch):
    monkeypatch.setattr("swarmtext.topics.sample.MOST_SAMPLED", 100)
    texts = ["", *planted[0], *planted[0][:50], "zzz"]
    clusterer = SwarmClusterer(4).fit(texts)
    assert (clusterer.predict(texts) == clusterer.labels_).all() and clusterer.labels_[0] == -1
    assert (clusterer.labels_[1:51] == clusterer.labels_[161:211]).all()
    assert nmi(planted[1], clusterer.labels_[1:161]) > 0.9
    assert clusterer.summary_["documents"] == 211 and "sample of 100" in clusterer.summary_["notes"][0]


def test_term_counts_are_aligned_by_name(planted):
    vectorizer = CountVectorizer()
    counts = TermCounts(vectorizer.fit_transform(planted[0]), list(vectorizer.get_feature_names_out()))
    clusterer = SwarmClusterer(4).fit(counts)
    assert nmi(planted[1], clusterer.labels_) > 0.95
    assert (clusterer.predict(TermCounts(counts.matrix[:, ::-1], counts.terms[::-1])) == clusterer.labels_).all()
    with pytest.raises(InputError, match="term counts"):
        clusterer.predict(["a text"])


def test_a_seed_repeats_and_a_resumed_search_solves_nothing_again(fitted, planted):
    stored = {}
    first = clone(fitted).fit(planted[0], watch=Watch(checkpoints=stored))
    before = dict(stored)
    second = clone(fitted).fit(planted[0], watch=Watch(checkpoints=stored))
    assert stored and all(stored[key] is before[key] for key in stored)
    assert first.summary_["clusters"] == second.summary_["clusters"] == fitted.summary_["clusters"]
    assert np.array_equal(second.model_.assigner.weights, fitted.model_.assigner.weights)


def test_a_time_limit_gives_the_best_so_far(planted):
    clusterer = SwarmClusterer(4).fit(planted[0], watch=Watch(deadline=0))
    assert clusterer.summary_["stopped"] == "time limit" and nmi(planted[1], clusterer.labels_) > 0.9


class Flipper(Optimizer):
    binary = True

    def prepare(self):
        self.masks = self.first_population()

    def ask(self):
        return self.masks

    def tell(self, scores):
        self.masks = self.masks[scores.argmax()] ^ (self.rng.random(self.masks.shape) < 0.05)


@pytest.mark.parametrize("optimizer", ["genetic", "pso", "random", Flipper])
def test_any_mask_optimizer_serves(planted, optimizer):
    clusterer = SwarmClusterer(4, optimizer=optimizer, population=7, iterations=5).fit(planted[0])
    assert nmi(planted[1], clusterer.labels_) > 0.9
    assert clusterer.summary_["terms_kept"] <= clusterer.summary_["terms_total"] / 4


def test_the_paper_preset_keeps_the_searchs_own_mask(planted, backend):
    texts = planted[0][:120]
    clusterer = SwarmClusterer(3, preset="paper", iterations=10, backend=backend.name).fit(texts)
    assert len(clusterer.history_) == 10 and clusterer.history_[0].evaluations == 40
    assert 0.3 < clusterer.summary_["terms_kept"] / clusterer.summary_["terms_total"] < 0.7
    assert (clusterer.predict(texts) == clusterer.labels_).all() and nmi(planted[1][:120], clusterer.labels_) > 0.5


def test_an_encoder_finds_topics_that_the_words_miss(monkeypatch):
    rng, labels = np.random.default_rng(0), np.arange(120) % 3
    texts = [" ".join(f"w{word}" for word in rng.integers(0, 60, 6)) for _ in labels]
    vectors = np.eye(8)[labels] + rng.normal(0, 0.1, (120, 8))
    meaning = dict(zip(texts, (vectors / np.linalg.norm(vectors, axis=1)[:, None]).astype(np.float32), strict=True))
    monkeypatch.setattr(Encoder, "encode", lambda self, batch, on_cpu: np.array([meaning[text] for text in batch]))
    clusterer = SwarmClusterer(3, encoder="fake").fit(texts)
    assert nmi(labels, clusterer.labels_) == pytest.approx(1)
    assert (clusterer.predict(texts) == clusterer.labels_).all()


@pytest.mark.parametrize("k", [None, 1, 2, 3, 4])
def test_as_many_clusters_as_distinct_texts(k):
    clusterer = SwarmClusterer(k).fit(["late parcel", "wrong bill", "weak signal", "rude staff"] * 3)
    assert len(set(clusterer.labels_)) == clusterer.summary_["k"] == (k or 2)


@given(
    st.lists(st.lists(st.sampled_from(["bill", "late", "rude", "the", "噪音", "7", "!"]), max_size=4)),
    st.integers(0, 4),
)
def test_any_small_corpus_is_clustered_or_refused(words, k):
    texts = [" ".join(row) for row in words]
    try:
        clusterer = SwarmClusterer(k or None, iterations=2).fit(texts)
    except InputError:
        return
    assert (clusterer.predict(texts) == clusterer.labels_).all()
    assert ((clusterer.labels_ < 0) == [not text for text in texts]).all()
    assert all(cluster["size"] for cluster in clusterer.summary_["clusters"])
    json.dumps([clusterer.summary_, clusterer.map_[1].tolist()], allow_nan=False)


@pytest.mark.parametrize(
    ("texts", "settings", "cause"),
    [
        (["late parcel", "wrong bill"] * 5, {"n_clusters": 3}, "k is 3.*distinct documents is only 2"),
        (["late parcel 1", "late parcel 2", "wrong bill"] * 2, {"n_clusters": 3}, "rare terms.*only 2"),
        (["late parcel"] * 5, {}, "at least two"),
        (["the and", "of the", "XXXX it", "XXXX"], {"n_clusters": 2}, "No term is left"),
        (["", " "], {}, "No document has any text"),
        (["a b"], {"n_clusters": 0}, "at least 1"),
        (["a b"], {"optimizer": "ifoa"}, "mayfly"),
        (["a b"], {"preset": "paper", "encoder": "any"}, "no encoder"),
    ],
)
def test_mistakes_are_named(texts, settings, cause):
    with pytest.raises(InputError, match=cause):
        SwarmClusterer(**settings).fit(texts)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimators_unfitted,
    ],
)
def test_scikit_learns_checks_that_need_no_numbers(check):
    check("SwarmClusterer", SwarmClusterer())


def test_it_works_in_a_pipeline_on_a_pandas_column(fitted, planted):
    pipeline = make_pipeline(FunctionTransformer(lambda table: table["text"]), clone(fitted))
    assert (pipeline.fit_predict(pd.DataFrame({"text": planted[0]})) == fitted.labels_).all()


def test_quality_on_real_documents(corpora):
    corpus = read_corpus(corpora / "tr11.arff")
    assert nmi(corpus.labels, SwarmClusterer(9).fit_predict(TermCounts(corpus.counts, corpus.terms))) > 0.65


def test_a_population_too_large_for_memory_is_refused(planted, backend, monkeypatch):
    monkeypatch.setattr(backend, "free_memory", lambda: 3 * 10**6)
    with pytest.raises(InputError, match="smaller population"):
        SwarmClusterer(4, population=4000, backend=backend.name).fit(planted[0])


def test_the_sample_shrinks_to_the_free_memory(planted, monkeypatch):
    texts = [f"{text} {turn}" for turn in range(10) for text in planted[0]]
    monkeypatch.setattr(memory_budget, "free_on_host", lambda: 20 * 10**6)
    clusterer = SwarmClusterer(4, iterations=3).fit(texts)
    notes = " ".join(clusterer.summary_["notes"])
    assert "sample of 1,250" in notes and "more free memory" in notes
    assert nmi(np.tile(planted[1], 10), clusterer.labels_) > 0.9
    monkeypatch.setattr(memory_budget, "free_on_host", lambda: 5 * 10**6)
    with pytest.raises(InputError, match="1,600 documents needs about .* and 5 MiB is free"):
        SwarmClusterer(4).fit(texts)
    with pytest.raises(InputError, match="smaller k"):
        memory_budget.check_topics(10_000, 500)


def test_a_document_gets_the_same_cluster_in_any_batch(fitted, planted, monkeypatch):
    monkeypatch.setattr("swarmtext.topics.model._SIZE_AT_ONCE", 2000)
    done = []
    clusters, _ = fitted.model_.assigner.assign(
        Texts(["", *planted[0]]), choose_backend("cpu"), lambda rows, *_: done.append(rows[-1])
    )
    assert clusters.tolist() == [-1, *fitted.labels_] and len(done) > 5 and done[-1] == len(planted[0])
