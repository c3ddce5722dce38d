"""These download three small public models, so they run only where the encoder extra is installed."""

from importlib.util import find_spec

import numpy as np
import pytest

from swarmtext import SwarmClassifier, load
from swarmtext.text.encoder import Encoder

pytestmark = pytest.mark.skipif(not find_spec("sentence_transformers"), reason="The encoder extra is not installed.")

ENGLISH = (
    ["invoice too high", "charged a fee twice", "wrong amount on my bill", "refund my payment", "the price went up"],
    ["pipe has burst", "water dripping from the roof", "the tap leaks", "basement is flooded", "drain overflows"],
    ["costs money", "soaking wet"],
)
CHINESE = (
    ["账单金额不对", "重复扣费", "请退还付款", "价格上涨了", "发票太高"],
    ["水管爆裂", "屋顶漏水", "龙头滴水", "地下室被淹", "下水道堵塞"],
    ["好贵，花钱多", "雨天潮湿"],
)


@pytest.mark.parametrize(
    ("name", "texts"), [("all-MiniLM-L6-v2", ENGLISH), ("paraphrase-multilingual-MiniLM-L12-v2", CHINESE)]
)
def test_an_encoder_routes_texts_that_share_no_word_with_training(backend, tmp_path, name, texts):
    money, water, unseen = texts
    model = SwarmClassifier(encoder=f"sentence-transformers/{name}", backend=backend.name)
    model.fit(money + water, ["money"] * 5 + ["water"] * 5).save(tmp_path / "model.npz")
    assert model.predict(unseen).tolist() == ["money", "water"]
    assert np.allclose(load(tmp_path).predict_proba(unseen), model.predict_proba(unseen), atol=1e-3)


def library_model(source, **settings):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(source), device="cpu", **settings)


@pytest.mark.parametrize(
    ("name", "filler", "texts"),
    [
        ("all-MiniLM-L6-v2", "I am writing to you once more today. ", ENGLISH),
        ("paraphrase-multilingual-MiniLM-L12-v2", "尊敬的领导，您好，我今天再次给您写信。", CHINESE),
    ],
)
def test_an_encoder_reads_past_its_window_unless_the_model_is_of_format_1(name, filler, texts):
    source, (money, water, topics) = f"sentence-transformers/{name}", texts
    long = [filler * 30 + ". ".join(ending * 3) for ending in (money, water)]
    vectors = Encoder(source).encode(long + topics)
    assert (vectors[0] - vectors[1]) @ vectors[2] > 0 > (vectors[0] - vectors[1]) @ vectors[3]
    assert np.allclose(Encoder(source).encode(long[:1]), vectors[:1], atol=1e-5)
    truncated = Encoder(source, whole_text=False).encode(long)
    assert np.array_equal(truncated, library_model(source).encode(long, normalize_embeddings=True))
    assert np.allclose(*truncated, atol=1e-5)


def test_e5_gets_the_prefix_of_its_card_unless_the_model_is_of_format_1():
    source, text = "intfloat/e5-small-v2", "the tap leaks"
    prefixed, bare = library_model(source).encode([f"query: {text}", text], normalize_embeddings=True)
    assert not np.allclose(prefixed, bare, atol=1e-3)
    assert np.allclose(Encoder(source).encode([text]), prefixed, atol=1e-5)
    assert np.allclose(Encoder(source, whole_text=False).encode([text]), bare, atol=1e-5)


def test_a_folder_gets_the_prompt_that_was_saved_with_it(tmp_path):
    model = library_model("sentence-transformers/all-MiniLM-L6-v2", prompts={"classification": "ticket: "})
    model.save(str(tmp_path), create_model_card=False)
    expected = model.encode(["ticket: the tap leaks"], normalize_embeddings=True)
    assert np.allclose(Encoder(str(tmp_path)).encode(["the tap leaks"]), expected, atol=1e-5)
