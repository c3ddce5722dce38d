import pytest

from swarmtext import SwarmClassifier, SwarmClusterer, load, read_corpus
from swarmtext.files.arrays import read_arrays
from swarmtext.sample import SAMPLE


@pytest.mark.parametrize("kind", [SwarmClassifier, SwarmClusterer])
def test_a_summary_survives_saving_and_holds_no_document(kind, tmp_path):
    corpus = read_corpus(SAMPLE)
    fitted = kind(population=4, iterations=2, backend="cpu").fit(corpus.texts, corpus.labels)
    fitted.save(tmp_path / "a.npz")
    load(tmp_path / "a.npz").save(tmp_path / "b.npz")
    assert load(tmp_path / "b.npz").summary_ == fitted.summary_
    stored = read_arrays(tmp_path / "b.npz")["json"].tobytes().decode()
    assert not any(text in stored for text in corpus.texts)
