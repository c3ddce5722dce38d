"""A trained router."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Backend
from swarmtext.errors import check_count
from swarmtext.files.model_file import write_model
from swarmtext.routing.confidence import probabilities
from swarmtext.routing.novelty import NoveltyDetector
from swarmtext.routing.profiles import Profiles
from swarmtext.routing.svm import MACHINES, Machine
from swarmtext.text.documents import Documents, TermCounts, has_text, take
from swarmtext.text.encoder import EncoderView
from swarmtext.text.ngrams import keys_of
from swarmtext.text.vectorizer import Vectorizer, fingerprints
from swarmtext.text.words import Tokens

NO_TEXT, UNFAMILIAR = "no text", "unlike the training texts"
LOW_CONFIDENCE, OUT_OF_REACH = "low confidence", "the precision asked for cannot be reached"
_ROWS_AT_ONCE = 4096
_WORDS_SHOWN = 5


@dataclass
class Routing:
    """One entry for each document. One with no text has an empty `predicted` and no confidence."""

    predicted: list[Any]
    confidence: list[float | None]
    review: list[str]
    ranked: list[list[tuple[Any, float]]]
    words: list[list[str]] | None


@dataclass
class Router:
    kind: ClassVar[str] = "router"
    vectorizer: Vectorizer
    machine: Machine
    profiles: Profiles | None
    classes: list[Any]
    sharpness: float
    familiarity: NoveltyDetector
    precision: float | None  # the precision asked for, if any
    threshold: float | None  # the confidence that reaches it, if any does
    trained_on: np.ndarray  # fingerprints
    class_shares: np.ndarray
    review_rate: float
    documents: int
    settings: dict[str, Any] = field(default_factory=dict)
    text_columns: list[str] = field(default_factory=list)
    label_column: str | None = None
    label_map: dict[str, str] = field(default_factory=dict)
    backend: str = "cpu"  # where this copy predicts; not stored

    @property
    def takes_counts(self) -> bool:
        return self.vectorizer.takes_counts

    def route(self, documents: Documents, top: int = 1, explain: bool = False) -> Routing:
        check_count("top", top, 1)
        likelihoods, unfamiliar, words = self.judge(documents, explain)
        order = np.argsort(-likelihoods, axis=1, kind="stable")[:, :top]
        chances = np.take_along_axis(likelihoods, order, axis=1)
        filled = has_text(documents)
        ranked = [
            [(self.classes[at], chance) for at, chance in zip(places, row, strict=True)] if present else []
            for places, row, present in zip(order.tolist(), chances.tolist(), filled.tolist(), strict=True)
        ]
        return Routing(
            predicted=[row[0][0] if row else "" for row in ranked],
            confidence=[row[0][1] if row else None for row in ranked],
            review=np.where(filled, self.reasons(chances[:, 0], unfamiliar), NO_TEXT).tolist(),
            ranked=ranked,
            words=words if explain else None,
        )

    def judge(self, documents: Documents, explain: bool = False) -> tuple[np.ndarray, np.ndarray, list[list[str]]]:
        """Each document's class probabilities, whether it is unfamiliar and, with `explain`, its telling words."""
        backend, count = choose_backend(self.backend), len(documents)
        for view in self.vectorizer.views:
            if isinstance(view, EncoderView):
                view.on_cpu = backend.name == "cpu"
        likelihoods, unfamiliar, words = np.empty((count, len(self.classes))), np.empty(count, bool), []
        for first in range(0, count, _ROWS_AT_ONCE):
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, count))
            prepared = self.vectorizer.prepare(take(documents, rows))
            views = self.vectorizer.transform(prepared)
            likelihoods[rows] = probabilities(self.values(views, backend), self.sharpness)
            unfamiliar[rows] = self.familiarity.is_unfamiliar(views[0], backend)
            if explain:
                words += self._words(
                    prepared, self.machine.word_contributions(views, likelihoods[rows].argmax(axis=1), backend)
                )
        return likelihoods, unfamiliar, words

    def values(self, views: list[Any], backend: Backend) -> np.ndarray:
        return self.machine.values(views, backend) + (self.profiles.values(views, backend) if self.profiles else 0)

    def reasons(self, confidence: np.ndarray, unfamiliar: np.ndarray) -> np.ndarray:
        """Why a person should look at each row, or an empty string."""
        if self.threshold is None:
            doubt = np.array("" if self.precision is None else OUT_OF_REACH)
        else:
            doubt = np.where(confidence < self.threshold, LOW_CONFIDENCE, "")
        return np.where(unfamiliar, UNFAMILIAR, doubt)

    def seen(self, documents: Documents) -> np.ndarray:
        """Whether the router was trained on each document."""
        return np.isin(fingerprints(documents), self.trained_on)

    def _words(self, prepared: Tokens | TermCounts, pulls: Any) -> list[list[str]]:
        spellings, stems = (
            (prepared.terms,) * 2 if isinstance(prepared, TermCounts) else (prepared.words, prepared.stems)
        )
        columns, explanations = self.vectorizer.views[0].columns(keys_of(stems)), []
        for row in range(len(prepared)):
            if isinstance(prepared, TermCounts):
                own = prepared.matrix[row].indices
            else:
                own = prepared.ids[prepared.offsets[row] : prepared.offsets[row + 1]]
                own = own[prepared.is_content[own]]
            word_of = dict(zip(columns[own].tolist(), own.tolist(), strict=True))
            entries = slice(*pulls.indptr[row : row + 2])
            strongest = sorted(zip(pulls.data[entries], pulls.indices[entries], strict=True), reverse=True)
            explanations.append([spellings[word_of[at]] for pull, at in strongest[:_WORDS_SHOWN] if pull > 0])
        return explanations

    def state(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "backend"} | {
            "kind": self.kind,
            "vectorizer": self.vectorizer.state(),
            "machine": {"method": self.machine.kind, "arrays": vars(self.machine)},
            "profiles": self.profiles and vars(self.profiles),
            "familiarity": vars(self.familiarity),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        fields = {name: value for name, value in state.items() if name != "kind"}
        fields["vectorizer"] = Vectorizer.from_state(state["vectorizer"])
        fields["machine"] = MACHINES[state["machine"]["method"]](**state["machine"]["arrays"])
        fields["profiles"] = state["profiles"] and Profiles(**state["profiles"])
        fields["familiarity"] = NoveltyDetector(**state["familiarity"])
        return cls(**fields)

    def save(self, path: str | Path) -> None:
        write_model(path, self.state())
