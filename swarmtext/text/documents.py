"""What the models take: texts, or terms that are already counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from swarmtext.files.table import is_blank


@dataclass
class TermCounts:
    """Documents as counts of named terms, as in an ARFF file."""

    matrix: sparse.csr_matrix
    terms: list[str]

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __getitem__(self, rows: Any) -> "TermCounts":
        return TermCounts(self.matrix[rows], self.terms)


Documents = Sequence[str] | TermCounts


def take(documents: Documents, rows: np.ndarray) -> Documents:
    return documents[rows] if isinstance(documents, TermCounts) else [documents[row] for row in rows]


def has_text(documents: Documents) -> np.ndarray:
    if isinstance(documents, TermCounts):
        return np.asarray((documents.matrix != 0).sum(axis=1)).ravel() > 0
    return ~np.fromiter(map(is_blank, documents), bool, len(documents))
