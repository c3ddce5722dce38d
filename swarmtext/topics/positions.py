"""Where documents lie among the topics, with no label and no k: the first steps of `cluster`, for other uses."""

from dataclasses import replace

import numpy as np

from swarmtext.backends.base import Backend
from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents
from swarmtext.text.settings import TextSettings
from swarmtext.topics.algebra import unit_rows
from swarmtext.topics.consensus import lay_out
from swarmtext.topics.sample import distinct_rows, draw_sample
from swarmtext.topics.settings import PRESETS, TopicSettings

_K, _DOCUMENTS_A_TOPIC = 24, 10


def find_positions(
    documents: Documents, encoded: np.ndarray | None, text: TextSettings, backend: Backend
) -> np.ndarray:
    """A row of unit length for each document, or of zeros for one that shares no word with another."""
    method, swarm = PRESETS["default"]
    settings = TopicSettings(None, method, replace(text, encoder=None), swarm, backend, {})
    try:
        sample = draw_sample(documents, settings)
    except InputError:  # there are no topics to find
        return np.zeros((len(documents), 1), np.float32)
    k = int(np.clip(len(sample.fitted) // _DOCUMENTS_A_TOPIC, 2, _K))
    with backend.single_threaded():
        meaning = None if encoded is None else encoded[sample.rows[sample.fitted]]
        layout = lay_out(sample.balanced_weights(), meaning, sample.copies, replace(settings, k=k), Watch())
        points = backend.to_host(unit_rows(layout.consensus.with_word_models(layout.points, k), backend))
    positions = np.zeros((len(documents), points.shape[1]), np.float32)
    positions[sample.rows[sample.fitted]] = points
    positions[sample.rows] = positions[sample.rows[distinct_rows(sample.weights)[1]]]
    return positions[sample.first_copies]
