"""Asks either kind of model, one piece of work at a time."""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic_core import to_json

from swarmtext.files.writers.tables import shown_confidence
from swarmtext.routing.model import Router
from swarmtext.serve.limits import normal_length
from swarmtext.topics.model import Topics

TURN_CHARACTERS = 50_000
TURN_TEXTS = 64

Answer = dict[str, Any]


class Answerer:
    """A model's stemmer and kernels are not safe to share between threads, so one thread serves a queue.

    A long request rejoins the queue after each turn, so that it cannot hold up the short ones.
    """

    def __init__(self, model: Router | Topics) -> None:
        self._model = model
        self._worker = ThreadPoolExecutor(1)
        self._worker.submit(self._answer, ["loading 加载"], 1, False).result()  # the first caller waits for no loading

    async def answer(self, texts: list[str], top: int, explain: bool) -> list[bytes]:
        """Each text's answer as JSON. Cancelling it takes its turn out of the queue."""
        answers: list[bytes] = []
        for turn in _turns(texts):
            answers += await asyncio.wrap_future(self._worker.submit(self._answer, turn, top, explain))
        return answers

    def _answer(self, texts: list[str], top: int, explain: bool) -> list[bytes]:
        # A system that cuts text at a fixed length can leave half an emoji, which must not fail a whole batch.
        model, texts = self._model, [text.encode(errors="replace").decode() for text in texts]
        answers = _assign(model, texts) if isinstance(model, Topics) else _route(model, texts, top, explain)
        return [to_json(answer) for answer in answers]  # all at once, at the end, would hold up every other request


def _turns(texts: list[str]) -> Iterator[list[str]]:
    """A text that is longer than a turn has one to itself."""
    turn: list[str] = []
    characters = 0
    for text in texts:
        length = normal_length(text)
        if turn and (len(turn) == TURN_TEXTS or characters + length > TURN_CHARACTERS):
            yield turn
            turn, characters = [], 0
        turn.append(text)
        characters += length
    if turn:
        yield turn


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
