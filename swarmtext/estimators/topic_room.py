"""Sizes a clustering to the free memory before the work begins."""

import numpy as np

from swarmtext.backends.base import Backend
from swarmtext.backends.cpu.memory import free_host_memory
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents
from swarmtext.topics.model import sizes
from swarmtext.topics.pipeline import SAMPLE

FREE_SHARE = 0.8
SMALLEST_SAMPLE = 1000
# Measured peaks, rounded up.
BYTES_A_DOCUMENT = 160  # of the whole input: its copies, its cluster and its reason
BYTES_A_SAMPLED_DOCUMENT = 6000  # its neighbours and its views
BYTES_A_SAMPLED_DOCUMENT_AND_CLUSTER = 36
BYTES_A_SAMPLED_UNIT = 50  # a character or a count
BYTES_A_TERM_AND_CLUSTER = 40


def sample_size(documents: Documents, k: int, backend: Backend) -> int:
    """The usual size, halved until it fits. Halving lets the free memory vary a little without changing the result."""
    arrays = BYTES_A_SAMPLED_DOCUMENT + BYTES_A_SAMPLED_DOCUMENT_AND_CLUSTER * k
    words = BYTES_A_SAMPLED_UNIT * sizes(documents).sum() / max(len(documents), 1)
    size, free = SAMPLE, np.array([free_host_memory(), backend.free_memory()])
    while True:
        drawn = min(size, len(documents))
        needed = np.array([BYTES_A_DOCUMENT * len(documents) + drawn * (arrays + words), drawn * arrays])
        tighter = (needed - FREE_SHARE * free).argmax()
        if needed[tighter] <= FREE_SHARE * free[tighter]:
            return size
        size //= 2
        if size < SMALLEST_SAMPLE:
            raise _shortage(f"{len(documents):,} documents", needed[tighter], free[tighter], "fewer or shorter ones")


def check_room_for_topics(terms: int, k: int) -> None:
    needed, free = BYTES_A_TERM_AND_CLUSTER * terms * k, free_host_memory()
    if needed > FREE_SHARE * free:
        raise _shortage(f"{terms:,} terms into up to {k:,} topics", needed, free, "a smaller k")


def _shortage(what: str, needed: float, free: int, remedy: str) -> InputError:
    return InputError(
        f"Clustering {what} needs about {needed / FREE_SHARE / 1e6:,.0f} MB of memory, and "
        f"{free / 1e6:,.0f} MB is free. Use {remedy}, or free some memory."
    )
