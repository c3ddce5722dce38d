"""The cells that `predict` adds to each record. The first is the answer, and `review` is always among them."""

from typing import Any

from swarmtext.errors import InputError
from swarmtext.files.writers.tables import shown_confidence


class RouterAnswers:
    def __init__(self, router: Any, top: int, explain: bool) -> None:
        self.choices = self.names = [str(label) for label in router.classes]
        self._router, self._top, self._explain = router, min(top, len(self.choices)), explain
        runners_up = [name for rank in range(2, self._top + 1) for name in (f"top{rank}", f"top{rank}_confidence")]
        self.columns = ["predicted", "confidence", "review", *runners_up, *(["words"] if explain else [])]

    def cells(self, data: Any) -> list[list[Any]]:
        routing, rows = self._router.route(data, top=self._top, explain=self._explain), []
        for row, predicted in enumerate(routing.predicted):
            cells = [None, None, routing.review[row]]
            if predicted != "":
                cells[:2] = str(predicted), shown_confidence(routing.confidence[row])
                for label, probability in routing.ranked[row][1:]:
                    cells += [str(label), shown_confidence(probability)]
                if self._explain:
                    cells.append(", ".join(routing.words[row]))
            rows.append(cells + [None] * (len(self.columns) - len(cells)))
        return rows


class TopicAnswers:
    def __init__(self, topics: Any, top: int, explain: bool) -> None:
        if top > 1:
            raise InputError("--top needs a router, made by train. This model gives each document one topic.")
        self.choices = list(range(len(topics.keywords)))
        self.names = [f"cluster {cluster}" for cluster in self.choices]
        self.columns = ["cluster", "review", *(["keywords"] if explain else [])]
        self._topics = topics

    def cells(self, data: Any) -> list[list[Any]]:
        assignment, keywords = self._topics.assign(data), [", ".join(words) for words in self._topics.keywords]
        return [
            ([cluster, review, keywords[cluster]] if cluster >= 0 else [None, review, None])[: len(self.columns)]
            for cluster, review in zip(assignment.cluster.tolist(), assignment.review, strict=True)
        ]


Answers = RouterAnswers | TopicAnswers


def answers_of(model: Any, top: int, explain: bool) -> Answers:
    return (RouterAnswers if model.kind == "router" else TopicAnswers)(model, top, explain)
