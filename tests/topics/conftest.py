import numpy as np
import pytest

TOPICS = {
    "billing": "invoices charged refunds payment billing overdraft fees statement balance interest",
    "delivery": "parcels courier delivered tracking warehouse shipping driver package postcode doorstep",
    "network": "routers signal outage broadband connection wireless modem bandwidth cable antenna",
    "噪音": "噪音 施工 工地 夜间 扰民 装修 喇叭 广场 音响 休息",
}
FILLER = [f"{a}{b}{c}o" for a in "bdfgk" for b in "aeiu" for c in "lmnprtvz"]


@pytest.fixture(scope="session")
def planted():
    """Texts on four topics, each half made of filler words, and their topics."""
    rng = np.random.default_rng(0)
    labels = np.repeat(list(TOPICS), 40)
    texts = [" ".join([*rng.choice(TOPICS[t].split(), 6), *rng.choice(FILLER, 6), "XXXX XX/XX"]) for t in labels]
    return texts, labels
