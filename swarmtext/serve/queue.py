"""The queue in front of the model."""

import asyncio
import json
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from pydantic_core import to_json

from swarmtext.backends.base import Backend
from swarmtext.jobs.answers import answerer
from swarmtext.jobs.models import Model
from swarmtext.serve.limits import normal_length
from swarmtext.text.documents import Texts

TURN_CHARACTERS = 50_000
TURN_TEXTS = 64


class AnswerQueue:
    """A model's stemmer and kernels are not safe to share between threads, so one thread serves a queue.

    A long request rejoins the queue after each turn, so that it cannot hold up the short ones.
    """

    def __init__(self, model: Model, backend: Backend) -> None:
        self._model, self._backend = model, backend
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
        documents = Texts([text.encode(errors="replace").decode() for text in texts])
        fields = answerer(self._model, top, explain).fields(documents, self._backend)
        # Turning them all into JSON at the end would hold up every other request.
        return [to_json(dict(zip(fields, values, strict=True))) for values in zip(*fields.values(), strict=True)]


def with_id(answer: bytes, given: str | int | None) -> bytes:
    """Python's own JSON can write half an emoji, as an escape."""
    return b'{"id":%b,%b' % (json.dumps(given).encode(), answer[1:])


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
