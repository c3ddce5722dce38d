"""What `predict`, `evaluate` and `serve` share: a saved model, and where it runs."""

from pathlib import Path
from typing import Any

from swarmtext.backends import choose_backend
from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.models.loading import load_model

# Under `auto`, the CPU has finished fewer rows than this before a GPU library would have loaded.
GPU_WORTHWHILE_ROWS = 50_000


class AppliedModel:
    def __init__(self, path: Path, backend: str) -> None:
        self.model: Any = load_model(path)
        self._undecided, self._rows = backend == "auto", 0
        self.model.backend = "cpu" if backend in ("auto", "cpu") else choose_backend(backend).name

    def prepare_for(self, batch: Corpus) -> None:
        if self.model.takes_counts != (batch.counts is not None):
            wanted, given = (
                ("term counts (ARFF)", "text") if self.model.takes_counts else ("text", "term counts (ARFF)")
            )
            raise InputError(f"This model was made from {wanted}, and the input holds {given}.")
        self._rows += len(batch.rows)
        if self._undecided and self._rows > GPU_WORTHWHILE_ROWS:
            self.model.backend, self._undecided = choose_backend("auto").name, False
