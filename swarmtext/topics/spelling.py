"""The fallback for a document with none of a topic model's terms: the cluster whose texts are spelt most like it."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from swarmtext.text.documents import Documents
from swarmtext.text.ngrams import character_ngrams
from swarmtext.text.weighting import TfIdf
from swarmtext.topics.algebra import one_hot

BUCKETS = 2**14
OPENING = 200  # characters of a document
SHORTEST_OPENING = 30
TRAINING_CHARACTERS = 150_000


def spelling_centres(documents: Documents, labels: np.ndarray, k: int) -> np.ndarray:
    """Shape (buckets, k), with the inverse frequency of each bucket folded in."""
    length = int(np.clip(TRAINING_CHARACTERS // len(documents), SHORTEST_OPENING, OPENING))
    counts = _bucket_counts(documents.openings(length))
    idf = TfIdf().idf(counts.getnnz(axis=0), len(documents))
    centres = TfIdf().weigh(counts, idf).T @ one_hot(labels, k)
    centres = np.sqrt(centres)  # or else the commonest n-grams decide
    return (centres * idf[:, None] / np.maximum(np.linalg.norm(centres, axis=0), 1e-9)).astype(np.float16)


def spelling_scores(documents: Documents, centres: np.ndarray) -> np.ndarray:
    rows = TfIdf().weigh(_bucket_counts(documents.openings(OPENING)), np.ones(BUCKETS, np.float32))
    return rows @ centres.astype(np.float32)


def _bucket_counts(texts: Sequence[str]) -> sparse.csr_matrix:
    counts, keys = character_ngrams(texts)
    buckets = (keys % np.uint64(BUCKETS)).astype(np.int32)
    counts = sparse.csr_matrix((counts.data, buckets[counts.indices], counts.indptr), (len(texts), BUCKETS))
    counts.sum_duplicates()
    return counts
