"""TF-IDF weights."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from swarmtext.backends.base import squared_lengths


@dataclass(frozen=True)
class TfIdf:
    """With both options off, it is the papers' tf * log(n / df)."""

    sublinear: bool = True  # counts above one grow by their logarithm
    smooth: bool = True  # no term's inverse frequency is zero

    def idf(self, frequency: np.ndarray, documents: int) -> np.ndarray:
        if self.smooth:
            return np.asarray(np.log((1 + documents) / (1 + frequency)) + 1, np.float32)
        return np.asarray(np.log(documents / np.maximum(frequency, 1)), np.float32)

    def frequency(self, idf: np.ndarray, documents: int) -> np.ndarray:
        """The inverse of `idf`."""
        return (1 + documents) * np.exp(1 - idf) - 1 if self.smooth else documents * np.exp(-idf)

    def weigh(self, counts: sparse.csr_matrix, idf: np.ndarray) -> sparse.csr_matrix:
        """Rows of unit length."""
        weighted = sparse.csr_matrix(counts, dtype=np.float32, copy=True)
        if self.sublinear:
            repeated = weighted.data > 1
            weighted.data[repeated] = 1 + np.log(weighted.data[repeated])
        weighted.data *= idf[weighted.indices]
        lengths = np.sqrt(squared_lengths(weighted))
        weighted.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(weighted.indptr))
        return weighted
