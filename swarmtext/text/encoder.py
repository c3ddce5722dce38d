"""A sentence encoder as a view. Nothing is imported or downloaded until one is asked for."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from swarmtext.errors import InputError
from swarmtext.text.words import Tokens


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


class EncoderView:
    """`source` is a model's name on the Hugging Face hub, or a folder. Unless `on_cpu`, PyTorch picks the device."""

    name = "encoder"

    def __init__(self, source: str, on_cpu: bool = True) -> None:
        self.source = str(Path(source).resolve()) if Path(source).is_dir() else source
        self.on_cpu = on_cpu

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """Unit-length float32 rows. Identical texts are encoded once, and so get identical rows."""
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        model = _load(self.source, "cpu" if self.on_cpu else None)
        vectors = model.encode(list(distinct), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)[[distinct[text] for text in texts]]

    def transform(self, documents: Tokens) -> np.ndarray:
        return self.encode(documents.texts)

    fit_transform = transform

    def state(self) -> dict[str, Any]:
        return {"name": self.name, "source": self.source}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(state["source"])
