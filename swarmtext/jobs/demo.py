"""The `demo` job: both jobs on the bundled sample."""

from itertools import count
from pathlib import Path
from typing import Any

from swarmtext.backends import choose_backend
from swarmtext.engine.watch import Watch
from swarmtext.files.model_file import read_model
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.cluster import run_cluster
from swarmtext.jobs.reading import WordLists
from swarmtext.jobs.run_folder import Destination, RunFolder
from swarmtext.jobs.train import run_train
from swarmtext.routing.model import load_router
from swarmtext.routing.settings import RouterOptions
from swarmtext.sample import SAMPLE
from swarmtext.text.documents import Texts
from swarmtext.topics.settings import TopicOptions

_NEW_TEXTS = ("My parcel still has not arrived after two weeks.", "同一笔订单被扣了两次款，请核对账单。")


def run_demo(
    out: Path | None, topic_options: TopicOptions, router_options: RouterOptions, force: bool, watch: Watch
) -> dict[str, Any]:
    out = out or _unused_folder()
    topics_folder, router_folder = (Destination(out / name, force, watch=watch) for name in ("topics", "router"))
    RunFolder("train", router_folder, [SAMPLE])  # refuses before the first job, not after it
    topics = run_cluster(SAMPLE, ReadOptions(), topics_folder, topic_options, WordLists())
    router = run_train([SAMPLE], ReadOptions(), router_folder, router_options, WordLists())
    routing = load_router(read_model(router_folder.folder)).route(Texts(_NEW_TEXTS), choose_backend("cpu"))
    return {
        "job": "demo",
        **{name: router[name] for name in ("documents", "backend", "seed")},
        "seconds": round(topics["seconds"] + router["seconds"], 2),
        "out": str(out),
        "notes": ["The sample is model-written, so its scores say nothing about real documents."],
        "cluster": topics,
        "train": router,
        "examples": [
            {"text": text, "predicted": predicted, "confidence": confidence}
            for text, predicted, confidence in zip(_NEW_TEXTS, routing.predicted, routing.confidence, strict=True)
        ],
    }


def _unused_folder() -> Path:
    folders = (Path("runs", "demo" if number == 1 else f"demo-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())
