"""The public corpora, read through the product's own reader."""

import os
from pathlib import Path

import numpy as np

from swarmtext import read_corpus
from swarmtext.backends import choose_backend
from swarmtext.jobs.reading import documents_of
from swarmtext.text.documents import Texts
from swarmtext.text.settings import TextSettings
from swarmtext.text.views import fit_views

FOLDER = Path(os.environ.get("SWARMTEXT_CORPORA", Path(__file__).resolve().parents[2] / "shared" / "corpora"))
COLUMNS = {
    "cfpb": {"text": ["Consumer complaint narrative"], "label": "Product"},
    "it-tickets": {"text": ["Short description", "Description"], "label": "Assignment group"},
}


def path_of(name):
    for path in FOLDER.glob(f"{name}.*"):
        return path
    raise SystemExit(f"There is no corpus {name} in {FOLDER}. Set SWARMTEXT_CORPORA to the folder that holds it.")


def word_weights(texts):
    return fit_views(Texts(texts), TextSettings(words_only=True), choose_backend("cpu")).views[0]


def load(name, rows=None):
    """The records that have a text and a label, as (texts or TermCounts, array of labels).

    With `rows`, a fixed random sample of at most that many.
    """
    corpus = read_corpus(path_of(name), labels="required", **COLUMNS.get(name, {}))
    labels = np.array(corpus.labels)
    kept = np.flatnonzero(np.array(corpus.has_text()) & (labels != ""))
    kept = np.sort(np.random.default_rng(0).permutation(kept)[:rows])
    documents = documents_of(corpus, kept)
    return documents if documents.are_counts else documents.texts, labels[kept]
