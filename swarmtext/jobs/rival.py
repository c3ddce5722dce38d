"""The other router of `evaluate --against`, and the verdict on the two."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, label_map_of
from swarmtext.files.labels import Classes
from swarmtext.files.names import find_name
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.models import Model, Predictor, load_model
from swarmtext.jobs.reading import documents_of
from swarmtext.routing.metrics import paired_interval
from swarmtext.routing.model import Router
from swarmtext.text.documents import Texts


class Pair(NamedTuple):
    """Some rows with one outcome."""

    is_right: bool
    other_is_right: bool
    text: int
    rows: int


class Rival:
    def __init__(self, path: Path, model: Model, backend: str, reading: ReadOptions) -> None:
        other = load_model(path)
        if not (isinstance(model, Router) and isinstance(other, Router)):
            raise InputError("--against compares two routers, made by train. One of these models holds topics.")
        if len({(each.scheme.several, len(each.scheme.levels)) for each in (model, other)}) > 1:
            raise InputError("These routers give different kinds of answer: one class, a set, or a path of levels.")
        self._path, self._router, self._predictor = path, other, Predictor(other, backend)
        # Each router reads the columns that it was trained on, which also tells which rows it has seen.
        self._columns = [] if other.text_columns == model.text_columns or reading.text else other.text_columns
        self._known = set(map(str, model.classes))
        self._classes = Classes(label_map_of(reading) or model.label_map, self._known, model.scheme)

    def answers(self, batch: Corpus, rows: Sequence[int]) -> tuple[list[str], np.ndarray]:
        """Its answers, under the names that the classes have now, and whether it was trained on each row."""
        data = documents_of(batch, rows)
        if self._columns and all(find_name(batch.columns, name) is not None for name in self._columns):
            data = Texts(batch.joined(self._columns)).take(rows)
        self._predictor.prepare_for(data)
        answers = list(map(str, self._router.route(data, self._predictor.backend).predicted))
        renamed = self._classes.assign(Counter(answer for answer in answers if answer not in self._known))[0]
        return [renamed.get(answer, answer) for answer in answers], self._router.seen(data)

    def verdict(self, pairs: Iterable[Pair]) -> dict[str, Any]:
        leads, rows, right = Counter[int](), 0, 0
        for pair in pairs:
            leads[pair.text] += (pair.is_right - pair.other_is_right) * pair.rows
            rows, right = rows + pair.rows, right + pair.other_is_right * pair.rows
        if not rows:
            raise InputError("One router or the other was trained on every one of these rows. Compare on newer rows.")
        low, high = paired_interval(leads.values(), rows)
        return {
            "model": str(self._path),
            "documents": rows,
            "accuracy": right / rows,
            "accuracy_gain": leads.total() / rows,
            "interval": [low, high],
            "verdict": "switch" if low > 0 else "keep" if high < 0 else "unclear",
        }
