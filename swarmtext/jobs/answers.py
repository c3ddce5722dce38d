"""A model's answers as `predict` and the service give them. A table's cells are made from the service's fields."""

from typing import Any, NamedTuple

from swarmtext.backends.base import Backend
from swarmtext.jobs.models import Model
from swarmtext.routing.model import UNFAMILIAR, Router, Routing
from swarmtext.routing.targets import MOST_FLIPPED
from swarmtext.text.documents import Documents
from swarmtext.topics.model import Assignment, Topics

Fields = dict[str, list[Any]]  # each has a value for every document
TOPIC_COLUMNS = "cluster", "name", "review"
_CONFIDENCE_DIGITS = 4


class Cells(NamedTuple):
    rows: list[list[Any]]
    strange: tuple[int, int, int] = (0, 0, 0)  # distinct texts, the untypical of them, and the unfamiliar


def shown_confidence(confidence: float | None) -> float | None:
    return None if confidence is None else round(confidence, _CONFIDENCE_DIGITS)


class RouterAnswers:
    def __init__(self, router: Router, top: int, explain: bool) -> None:
        self.choices = self.names = [str(label) for label in router.classes]
        most = 2 ** min(len(self.choices), MOST_FLIPPED) - 1 if router.scheme.several else len(self.choices)
        self._router, self._top, self._explain = router, min(top, most), explain
        self.choices_in = router.targets.classes_of
        runners_up = [name for rank in range(2, self._top + 1) for name in (f"top{rank}", f"top{rank}_confidence")]
        self.columns = ["predicted", "confidence", "review", *runners_up, *(["words"] if explain else [])]

    def fields(self, documents: Documents, backend: Backend) -> Fields:
        return self._fields(self._router.route(documents, backend, self._top, self._explain))

    def _fields(self, routing: Routing) -> Fields:
        fields: Fields = {
            "predicted": list(map(str, routing.predicted)),
            "confidence": list(map(shown_confidence, routing.confidence)),
            "review": routing.review,
        }
        if self._top > 1:
            fields["ranked"] = [
                [{"label": str(label), "confidence": shown_confidence(chance)} for label, chance in ranked]
                for ranked in routing.ranked
            ]
        return fields if routing.words is None else fields | {"words": routing.words}

    def cells(self, documents: Documents, backend: Backend) -> Cells:
        fields = self._fields(routing := self._router.route(documents, backend, self._top, self._explain))
        rows = list(map(list, zip(fields["predicted"], fields["confidence"], fields["review"], strict=True)))
        for row, ranked in zip(rows, fields.get("ranked", ()), strict=False):
            row += (value for runner_up in ranked[1:] for value in runner_up.values())
        for row, words in zip(rows, fields.get("words", ()), strict=False):
            row.append(", ".join(words))
        blank = [None] * (len(self.columns) - 3)
        # A text that comes a hundred times is one piece of evidence.
        texts = {key: at for at, key in enumerate(documents.fingerprints().tolist()) if rows[at][0]}.values()
        counts = len(texts), sum(routing.untypical[at] for at in texts), sum(rows[at][2] == UNFAMILIAR for at in texts)
        return Cells([row if row[0] else [None, None, row[2], *blank] for row in rows], counts)


def topic_fields(assignment: Assignment) -> Fields:
    """A field for each of TOPIC_COLUMNS."""
    return {
        "cluster": [cluster if cluster >= 0 else None for cluster in assignment.cluster.tolist()],
        "name": [name or None for name in assignment.name],
        "review": assignment.review,
    }


class TopicAnswers:
    def __init__(self, topics: Topics, explain: bool) -> None:
        self.choices = list(range(len(topics.keywords)))
        self.names = [f"cluster {name}" if name.isdecimal() else name for name in topics.names]
        self.columns = [*TOPIC_COLUMNS, *(["keywords"] if explain else [])]
        self._topics = topics

    def choices_in(self, answer: int) -> list[int]:
        return [answer]

    def fields(self, documents: Documents, backend: Backend) -> Fields:
        fields = topic_fields(self._topics.assign(documents, backend))
        keywords = [[] if cluster is None else self._topics.keywords[cluster] for cluster in fields["cluster"]]
        return fields | {"keywords": keywords}

    def cells(self, documents: Documents, backend: Backend) -> Cells:
        fields = self.fields(documents, backend)
        if "keywords" in self.columns:
            pairs = zip(fields["cluster"], fields["keywords"], strict=True)
            fields["keywords"] = [None if cluster is None else ", ".join(words) for cluster, words in pairs]
        return Cells(list(map(list, zip(*(fields[name] for name in self.columns), strict=True))))


Answerer = RouterAnswers | TopicAnswers


def answerer(model: Model, top: int, explain: bool) -> Answerer:
    """Its first column is the answer, and `review` is always among them."""
    return RouterAnswers(model, top, explain) if isinstance(model, Router) else TopicAnswers(model, explain)
