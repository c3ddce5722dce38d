"""What `predict`, `evaluate` and `serve` share: a saved model, and where it runs."""

from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.models.loading import load_model
from swarmtext.models.placement import prediction_backend


class AppliedModel:
    def __init__(self, path: Path, backend: str) -> None:
        self.model: Any = load_model(path)
        self._asked, self._rows, self._characters = backend, 0, 0
        self._place()

    def prepare_for(self, batch: Corpus) -> None:
        if self.model.takes_counts != (batch.counts is not None):
            wanted, given = (
                ("term counts (ARFF)", "text") if self.model.takes_counts else ("text", "term counts (ARFF)")
            )
            raise InputError(f"This model was made from {wanted}, and the input holds {given}.")
        self._rows += len(batch)
        self._characters += sum(map(len, batch.texts))
        self._place()

    def _place(self) -> None:
        self.backend = prediction_backend(self._asked, self._rows, self._characters)
        self.model.backend = self.backend.name
