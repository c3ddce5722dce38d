"""The public corpora, read through the product's own reader."""

import os
from pathlib import Path

import numpy as np

from swarmtext.files.corpus import read_corpus
from swarmtext.text.documents import TermCounts, take

FOLDER = Path(os.environ.get("SWARMTEXT_CORPORA", Path(__file__).resolve().parents[2] / "shared" / "corpora"))
COLUMNS = {
    "cfpb": {"text": ["Consumer complaint narrative"], "label": "Product"},
    "it-tickets": {"text": ["Short description", "Description"], "label": "Assignment group"},
}


def path_of(name):
    for path in FOLDER.glob(f"{name}.*"):
        return path
    raise SystemExit(f"There is no corpus {name} in {FOLDER}. Set SWARMTEXT_CORPORA to the folder that holds it.")


def load(name, rows=None):
    """The records that have a text and a label, as (texts or TermCounts, array of labels).

    With `rows`, a fixed random sample of at most that many.
    """
    corpus = read_corpus(path_of(name), labels="required", **COLUMNS.get(name, {}))
    documents = corpus.texts if corpus.counts is None else TermCounts(corpus.counts, corpus.terms)
    labels = np.array(corpus.labels)
    kept = np.flatnonzero(np.array(corpus.has_text()) & (labels != ""))
    kept = np.sort(np.random.default_rng(0).permutation(kept)[:rows])
    return take(documents, kept), labels[kept]
