"""A sentence encoder as a view. Nothing is imported or downloaded until one is asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from swarmtext.backends.base import Backend
from swarmtext.errors import InputError
from swarmtext.text.documents import Documents


@cache
def _load(source: str, device: str | None) -> Any:
    try:
        from sentence_transformers import SentenceTransformer
    except ImportError as error:
        raise InputError('An encoder needs the extra "encoder": pip install ".[encoder]" in the checkout.') from error
    try:
        return SentenceTransformer(source, device=device)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"The encoder {source!r} is neither a usable folder nor a model name: {reason}") from error


@dataclass(frozen=True)
class Encoder:
    source: str  # a model's name on the Hugging Face hub, or a folder
    whole_text: bool = True  # format 1 models encode only what fits the model's window, with no prefix

    def transform(self, documents: Documents, backend: Backend) -> np.ndarray:
        return self.encode(documents.tokens.texts, backend.name == "cpu")

    def encode(self, texts: Sequence[str], on_cpu: bool = True) -> np.ndarray:
        """Unit-length float32 rows. Identical texts are encoded once, and so get identical rows."""
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        model = _load(self.source, "cpu" if on_cpu else None)  # given None, PyTorch picks the device
        vectors = model.encode(list(distinct), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)[[distinct[text] for text in texts]]
