"""A sentence encoder as a view. Nothing is imported or downloaded until one is asked for."""

import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from swarmtext.backends.base import Backend
from swarmtext.errors import InputError
from swarmtext.files.readers.records import whole_characters
from swarmtext.text.documents import Documents

_BLOCK_WINDOWS = 2048  # encoded in one call, which sorts them by length to save padding
_MOST_CHARACTERS = 100_000  # tokenized at once, since tokens take many times the memory of their text
# Where to cut, best first: after a sentence or a line, then after a clause or a word.
_BREAKS = (re.compile(r"[。！？；\n]|[.!?;]\s"), re.compile(r"[，、,\s]"))
# The card of e5-small-v2 asks for this prefix when the vectors are features, but its files hold no prompts. So the
# family is known by name, also in the hub's cache. The "instruct" ones take an instruction instead.
_E5_PREFIX = "query: "
_E5_NAME = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?!.*instruct)[^/\\]*([/\\]snapshots[/\\]\w+)?$", re.I)
# Estimators share a loaded model, and its tokenizer keeps the truncation setting of the last call.
_LOCK = threading.Lock()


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
        texts = list(map(whole_characters, texts))  # tokenizers raise on half of an emoji
        distinct = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        model = _load(self.source, "cpu" if on_cpu else None)  # given None, PyTorch picks the device
        with _LOCK:
            if self.whole_text:
                vectors = _encode_whole(model, list(distinct), _prefix(model, self.source))
            else:
                vectors = model.encode(list(distinct), normalize_embeddings=True, show_progress_bar=False)
        return np.asarray(vectors, np.float32)[[distinct[text] for text in texts]]


def _prefix(model: Any, source: str) -> str:
    """What the model expects before a text whose vector is to be a feature."""
    prompts = {name.lower(): prompt for name, prompt in model.prompts.items()}
    if model.default_prompt_name:
        return model.prompts[model.default_prompt_name]
    if prompts.get("classification"):
        return prompts["classification"]
    if _E5_NAME.search(source) or prompts.get("query") == _E5_PREFIX:
        return _E5_PREFIX
    # Other models' query prompts are instructions for a search.
    return prompts.get("document") or prompts.get("passage") or ""


def _encode_whole(model: Any, texts: list[str], prefix: str) -> np.ndarray:
    """The weighted mean of each text's windows, at unit length."""
    windows = ((row, *window) for row, text in enumerate(texts) for window in _weighted_windows(model, text, prefix))
    sums = np.zeros((0, 0), np.float32)
    while block := list(islice(windows, _BLOCK_WINDOWS)):
        rows, pieces, weights = zip(*block, strict=True)
        vectors = model.encode(list(pieces), prompt=prefix, normalize_embeddings=True, show_progress_bar=False)
        if not sums.size:
            sums = np.zeros((len(texts), vectors.shape[1]), np.float32)
        np.add.at(sums, list(rows), vectors * np.array(weights, np.float32)[:, None])
    return sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-12)


def _weighted_windows(model: Any, text: str, prefix: str) -> Iterator[tuple[str, float]]:
    """The nth window weighs its tokens over n, since a writer says what a text is about near its start."""
    # Static embeddings and bags of words read any length, and have no tokenizer of the transformers library.
    if not (callable(getattr(model, "tokenizer", None)) and model.max_seq_length):
        return iter([(text, 1)])

    def count(piece: str) -> int:
        return len(model.tokenizer(prefix + piece, verbose=False)["input_ids"])

    reserved = count("")  # the prefix and the special tokens
    if reserved >= model.max_seq_length:
        raise InputError(f"The encoder's prefix leaves no room for a text in its {model.max_seq_length} tokens.")
    windows = _windows(text, lambda piece: count(piece) - reserved, model.max_seq_length - reserved)
    return ((piece, max(tokens, 1) / n) for n, (piece, tokens) in enumerate(windows, 1))


def _windows(text: str, count: Callable[[str], int], limit: int) -> Iterator[tuple[str, int]]:
    """Consecutive pieces of about equal length and at most `limit` tokens, with their counts.

    Each piece is counted afresh, because a cut can change the tokens on either side of it.
    """
    parts = 2
    if len(text) <= _MOST_CHARACTERS:
        tokens = count(text)
        if tokens <= limit or len(text) < 2:
            yield text, tokens
            return
        parts = math.ceil(tokens / limit)
    cut = _cut(text, len(text) * (parts // 2) // parts, len(text) // (4 * parts))
    yield from _windows(text[:cut], count, limit)
    yield from _windows(text[cut:], count, limit)


def _cut(text: str, place: int, reach: int) -> int:
    """The best break within `reach` characters of `place`."""
    for pattern in _BREAKS:
        if ends := [match.end() for match in pattern.finditer(text, place - reach, place + reach)]:
            return min(ends, key=lambda end: abs(end - place))
    return max(place, 1)
