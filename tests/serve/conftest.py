import pytest

from swarmtext import SwarmClassifier, SwarmClusterer, read_corpus
from swarmtext.sample import SAMPLE


@pytest.fixture(scope="session")
def sample():
    return read_corpus([SAMPLE], labels="required")


@pytest.fixture(scope="session")
def router(sample):
    return SwarmClassifier(population=3, iterations=1, backend="cpu").fit(sample.texts, sample.labels).model_


@pytest.fixture(scope="session")
def topics(sample):
    return SwarmClusterer(4, population=4, iterations=1, backend="cpu").fit(sample.texts).model_
