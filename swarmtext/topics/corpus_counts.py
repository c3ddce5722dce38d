"""The term counts of every distinct document, gathered from the batches that give them their topics."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from swarmtext.text.documents import TermCounts
from swarmtext.topics.sample import REDACTION


class Counted(NamedTuple):
    rows: np.ndarray  # of the input, ascending
    counts: TermCounts  # positive, and without redaction marks
    words: list[str]  # each term's usual spelling, in the first batch that had it


class CorpusCounts:
    def __init__(self, first_copies: np.ndarray) -> None:
        self.first_copies = first_copies
        self._columns: dict[str, int] = {}
        self._words: list[str] = []
        self._batches: list[tuple[np.ndarray, sparse.csr_matrix]] = []

    def add(self, rows: np.ndarray, counts: TermCounts, words: list[str]) -> None:
        """Takes some rows of the input, and what `count_terms` gave for them. Keeps the first copies' words."""
        is_first = self.first_copies[rows] == rows
        rows, terms, matrix = rows[is_first], counts.terms[: len(words)], counts.matrix[is_first][:, : len(words)]
        for term, word in zip(terms, words, strict=True):
            if term not in self._columns:
                self._columns[term] = len(self._words)
                self._words.append(word)
        columns = np.fromiter(map(self._columns.get, terms), np.int32)
        entries = np.maximum(matrix.data, 0, dtype=np.float32), columns[matrix.indices], matrix.indptr
        self._batches.append((rows, sparse.csr_matrix(entries, (len(rows), len(self._words)))))

    def pop(self) -> Counted:
        """All that was added. The batches are let go, to halve the memory."""
        rows = np.concatenate([rows for rows, _ in self._batches])
        for _, batch in self._batches:
            batch.resize(batch.shape[0], len(self._words))
        matrix, self._batches = sparse.vstack([batch for _, batch in self._batches], "csr"), []
        matrix = matrix[np.argsort(rows)]
        matrix.data *= np.array([not REDACTION.fullmatch(word) for word in self._words])[matrix.indices]
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return Counted(np.sort(rows), TermCounts(matrix, list(self._columns)), self._words)
