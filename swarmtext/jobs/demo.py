"""The `demo` job: both jobs on the bundled sample."""

from itertools import count
from pathlib import Path
from typing import Any

from swarmtext.jobs.cluster import find_topics
from swarmtext.jobs.request import Destination, Progress, Source, WordLists
from swarmtext.jobs.run_folder import RunFolder
from swarmtext.jobs.train import train_router
from swarmtext.models.loading import load_model
from swarmtext.sample import SAMPLE

_NEW_TEXTS = ("My parcel still has not arrived after two weeks.", "同一笔订单被扣了两次款，请核对账单。")


def run_demo(
    out: Path | None, *, force: bool = False, progress: Progress | None = None, **settings: Any
) -> dict[str, Any]:
    """`settings` are those that both estimators take."""
    out = out or _unused_folder()
    topics_folder, router_folder = (Destination(out / name, force, progress=progress) for name in ("topics", "router"))
    RunFolder("train", router_folder, [SAMPLE])  # refuses before the first job, not after it
    topics = find_topics(Source([SAMPLE]), topics_folder, WordLists(), **settings)
    router = train_router(Source([SAMPLE]), router_folder, WordLists(), **settings)
    model: Any = load_model(router_folder.folder)
    routing = model.route(list(_NEW_TEXTS))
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
