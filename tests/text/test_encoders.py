"""These download two small public models, so they run only where the encoder extra is installed."""

from importlib.util import find_spec

import numpy as np
import pytest

from swarmtext import SwarmClassifier, load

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
