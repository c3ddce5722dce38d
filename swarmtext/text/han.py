"""Chinese characters and their pairs as terms. Short texts that share no word often share these."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from swarmtext.text.words import HAN_RANGES, lengths_of

MARK = "\x01"  # opens each such term, which tells it from a word that is spelt alike
OPENING = 100  # characters; a longer text has words enough
_BITS = 18  # of any Chinese character's code


def han_counts(texts: Sequence[str]) -> tuple[sparse.csr_matrix, list[str]]:
    """The counts in each text's opening, and the terms."""
    openings = [] if all(map(str.isascii, texts)) else [text[:OPENING] for text in texts]
    codes = np.frombuffer(" ".join([*openings, ""]).encode("utf-32-le"), "<u4").astype(np.int64)
    rows = np.repeat(np.arange(len(openings), dtype=np.int32), lengths_of(openings) + 1)
    is_han = np.logical_or.reduce([(codes >= first) & (codes <= last) for first, last in HAN_RANGES])
    singles, pairs = np.flatnonzero(is_han), np.flatnonzero(is_han[:-1] & is_han[1:])
    keys = np.concatenate([codes[singles] << _BITS, codes[pairs] << _BITS | codes[pairs + 1]])
    keys, columns = np.unique(keys, return_inverse=True)
    entries = np.ones(len(columns), np.float32), (rows[np.concatenate([singles, pairs])], columns)
    spelt = np.column_stack([np.full(len(keys), ord(MARK)), *np.divmod(keys, 2**_BITS)]).astype("<u4")
    return sparse.csr_matrix(entries, (len(texts), len(keys))), spelt.view("<U3").ravel().tolist()
