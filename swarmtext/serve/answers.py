"""Asks either kind of model, one piece of work at a time."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from swarmtext.files.output import shown_confidence
from swarmtext.models.router import Router
from swarmtext.models.topics import Topics

_TEXTS_A_TURN = 256

Answer = dict[str, Any]


class Answerer:
    """A model's stemmer and kernels are not safe to share between threads, so one thread serves a queue.

    A long request rejoins the queue after each slice, so that it cannot hold up the short ones.
    """

    def __init__(self, model: Router | Topics) -> None:
        self._model = model
        self._worker = ThreadPoolExecutor(1)
        self._worker.submit(self._answer, ["loading 加载"], 1, False).result()  # the first caller waits for no loading

    async def answer(self, texts: list[str], top: int, explain: bool) -> list[Answer]:
        answers: list[Answer] = []
        for start in range(0, len(texts), _TEXTS_A_TURN):
            turn = self._worker.submit(self._answer, texts[start : start + _TEXTS_A_TURN], top, explain)
            answers += await asyncio.wrap_future(turn)
        return answers

    def _answer(self, texts: list[str], top: int, explain: bool) -> list[Answer]:
        if isinstance(self._model, Topics):
            return _assign(self._model, texts)
        return _route(self._model, texts, top, explain)


def _assign(model: Topics, texts: list[str]) -> list[Answer]:
    assignment = model.assign(texts)
    return [
        {"cluster": None, "keywords": [], "review": review}
        if cluster < 0
        else {"cluster": cluster, "keywords": model.keywords[cluster], "review": review}
        for cluster, review in zip(assignment.cluster.tolist(), assignment.review, strict=True)
    ]


def _route(model: Router, texts: list[str], top: int, explain: bool) -> list[Answer]:
    routing = model.route(texts, top=min(top, len(model.classes)), explain=explain)
    answers: list[Answer] = []
    for row, predicted in enumerate(routing.predicted):
        confidence = shown_confidence(routing.confidence[row])
        answer: Answer = {"predicted": str(predicted), "confidence": confidence, "review": routing.review[row]}
        if top > 1:
            answer["ranked"] = [
                {"label": str(label), "confidence": shown_confidence(p)} for label, p in routing.ranked[row]
            ]
        if routing.words is not None:
            answer["words"] = routing.words[row]
        answers.append(answer)
    return answers
