"""Which rows are copies of one text. They stay in one fold, and count as one observation."""

import numpy as np
from scipy import sparse

from swarmtext.routing.folds import equal_pairs, near_identical_pairs
from swarmtext.text.documents import Documents, TermCounts
from swarmtext.text.signatures import signed_copies


def copy_pairs(documents: Documents, fingerprints: np.ndarray, finest_view: sparse.csr_matrix) -> np.ndarray:
    """Shape (2, pairs): equal texts, near-identical ones, and those that differ by a signature."""
    signed = [] if isinstance(documents, TermCounts) else [signed_copies(documents)]
    return np.concatenate([equal_pairs(fingerprints), near_identical_pairs(finest_view), *signed], axis=1)
