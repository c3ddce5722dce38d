"""How an encoder reads a text, on a fake model that needs no PyTorch."""

import math
import re
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmtext.errors import InputError
from swarmtext.text import encoder
from swarmtext.text.encoder import Encoder

TOKEN = re.compile(r"[a-z0-9]{1,6}|\S")


class FakeModel:
    """Truncates as a SentenceTransformer does. A vector counts the hashed tokens."""

    def __init__(self, max_seq_length=12, prompts=None, default_prompt_name=None):
        self.max_seq_length, self.default_prompt_name = max_seq_length, default_prompt_name
        self.prompts = {"query": "", "document": ""} | (prompts or {})
        self.calls, self.longest = [], 0

    def tokenizer(self, text, verbose=True):
        self.longest = max(self.longest, len(text))
        return {"input_ids": tokens(text)}

    def encode(self, texts, prompt=None, normalize_embeddings=False, show_progress_bar=None):
        self.calls.append((texts, prompt))
        kept = [tokens((prompt or "") + text)[: min(self.max_seq_length, 10**9)] for text in texts]
        vectors = np.array([np.bincount(row, minlength=256) for row in kept], np.float32)
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True) if normalize_embeddings and texts else vectors

    @property
    def windows(self):
        return [window for texts, _ in self.calls for window in texts]


def tokens(text):
    return [0, *(2 + zlib.crc32(token.encode()) % 254 for token in TOKEN.findall(text)), 1]


def encode(model, texts, source="fake", **fields):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(encoder, "_load", lambda source, device: model)
        return Encoder(source, **fields).encode(texts)


def words(count):
    return " ".join(f"w{number}" for number in range(count))


@given(st.text("ab 1.,\n。水管🙂", max_size=300), st.sampled_from(["fake", "e5-small"]))
def test_the_windows_fit_the_model_and_hold_the_whole_text(text, source):
    model = FakeModel()
    (vector,) = encode(model, [text], source)
    ((windows, prefix),) = model.calls
    assert "".join(windows) == text
    assert all(len(tokens(prefix + window)) <= model.max_seq_length for window in windows)
    assert vector.dtype == np.float32
    assert np.linalg.norm(vector) == pytest.approx(1)


def test_a_text_that_just_fits_gets_the_models_own_vector():
    model = FakeModel()
    vectors = encode(model, [words(10)])
    assert model.windows == [words(10)]
    assert np.allclose(vectors, model.encode([words(10)], normalize_embeddings=True))


@pytest.mark.parametrize(
    "windows",
    [
        ["my pipe has burst today. ", "the cellar is full of water now"],
        ["水管昨天爆了。", "地下室全都被淹了"],
        ["one two three four five six ", "seven eight nine ten eleven"],
    ],
)
def test_a_window_ends_with_a_sentence_or_else_a_word(windows):
    model = FakeModel()
    encode(model, ["".join(windows)])
    assert model.windows == windows


def test_the_end_counts_but_less_than_the_start():
    (vector,) = encode(FakeModel(), ["pipe " * 10 + "lamp " * 10 + "bill " * 10])
    start, middle, end = vector[tokens("pipe lamp bill")[1:-1]]
    assert (start / middle, start / end) == pytest.approx((2, 3))


def test_a_vector_does_not_depend_on_the_other_texts_or_the_blocks(monkeypatch):
    texts = [words(45), "", words(3), words(45), words(70), " \n"]
    alone = np.vstack([encode(FakeModel(), [text]) for text in texts])
    monkeypatch.setattr(encoder, "_BLOCK_WINDOWS", 3)
    assert np.array_equal(encode(FakeModel(), texts), alone)


def test_a_huge_text_is_tokenized_and_encoded_in_bounded_pieces(monkeypatch):
    monkeypatch.setattr(encoder, "_BLOCK_WINDOWS", 50)
    monkeypatch.setattr(encoder, "_MOST_CHARACTERS", 1000)
    model, text = FakeModel(), words(5000)
    encode(model, [text])
    assert "".join(model.windows) == text
    assert model.longest <= 1000
    assert max(len(windows) for windows, _ in model.calls) == 50


def test_half_of_an_emoji_does_not_reach_the_tokenizer():
    assert (encode(FakeModel(), ["lost \ud83d"]) == encode(FakeModel(), ["lost \ufffd"])).all()


def test_no_texts_give_no_rows():
    assert len(encode(FakeModel(), [])) == 0


def test_static_embeddings_get_the_text_in_one_piece():
    model = FakeModel(math.inf)
    model.tokenizer = object()
    encode(model, [words(100)])
    assert model.windows == [words(100)]


def test_a_prefix_that_fills_the_window_is_refused():
    with pytest.raises(InputError, match="no room"):
        encode(FakeModel(prompts={"document": words(10) + " "}), ["text"])


@pytest.mark.parametrize(
    ("source", "prompts", "default", "prefix"),
    [
        ("sentence-transformers/all-MiniLM-L6-v2", {}, None, ""),
        ("intfloat/e5-small-v2", {}, None, "query: "),
        ("intfloat/multilingual-e5-large", {}, None, "query: "),
        (r"C:\models\E5-base", {}, None, "query: "),
        ("/hub/models--intfloat--e5-small-v2/snapshots/ffb93f", {}, None, "query: "),
        ("intfloat/multilingual-e5-large-instruct", {}, None, ""),
        ("/e5-small-trials/minilm", {}, None, ""),
        ("/models/phrase5-small", {}, None, ""),
        ("tuned", {"query": "query: ", "passage": "passage: "}, None, "query: "),
        ("e5-small", {"mine": "ticket: ", "classification": "class: "}, "mine", "ticket: "),
        ("tasks", {"Classification": "class: ", "document": "text: "}, None, "class: "),
        ("search", {"query": "find: ", "document": "text: "}, None, "text: "),
        ("search", {"query": "find: "}, None, ""),
    ],
)
def test_every_window_gets_the_models_prefix(source, prompts, default, prefix):
    model = FakeModel(prompts=prompts, default_prompt_name=default)
    encode(model, [words(30)], source)
    assert [prompt for _, prompt in model.calls] == [prefix]


def test_a_format_1_encoder_truncates_and_adds_no_prefix():
    model, texts = FakeModel(), [words(30), words(40)]
    vectors = encode(model, texts, "intfloat/e5-small-v2", whole_text=False)
    assert model.calls == [(texts, None)]
    assert np.array_equal(vectors, model.encode([words(30)] * 2, normalize_embeddings=True))
