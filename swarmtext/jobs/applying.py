"""What `predict`, `evaluate` and `serve` share: a saved model, and where it runs."""

from pathlib import Path
from typing import Any

from swarmtext.backends import choose_backend
from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.models.loading import load_model

# Under `auto`, smaller inputs don't wait for a GPU library to load. Both limits are under a full batch, so a large
# file is on the GPU from its first row.
GPU_WORTHWHILE_ROWS, GPU_WORTHWHILE_CHARACTERS = 5_000, 2_000_000


class AppliedModel:
    def __init__(self, path: Path, backend: str) -> None:
        self.model: Any = load_model(path)
        self._undecided, self._rows, self._characters = backend == "auto", 0, 0
        self.model.backend = "cpu" if backend in ("auto", "cpu") else choose_backend(backend).name

    def prepare_for(self, batch: Corpus) -> None:
        if self.model.takes_counts != (batch.counts is not None):
            wanted, given = (
                ("term counts (ARFF)", "text") if self.model.takes_counts else ("text", "term counts (ARFF)")
            )
            raise InputError(f"This model was made from {wanted}, and the input holds {given}.")
        if self._undecided:
            self._rows += len(batch)
            self._characters += sum(map(len, batch.texts))
            if self._rows > GPU_WORTHWHILE_ROWS or self._characters > GPU_WORTHWHILE_CHARACTERS:
                self.model.backend, self._undecided = choose_backend("auto").name, False
