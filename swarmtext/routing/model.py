"""A trained router, and how it is stored. Loading one and routing need neither scikit-learn nor Numba."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend
from swarmtext.errors import check_count
from swarmtext.files import schema
from swarmtext.files.model_file import write_model
from swarmtext.files.schema import ArrayOf, ListOf, OneOf, Struct, require, sparse_matrix
from swarmtext.routing.confidence import probabilities
from swarmtext.routing.novelty import NoveltyDetector
from swarmtext.routing.profiles import Profiles
from swarmtext.routing.svm import KernelSvm, LinearSvm, Svm
from swarmtext.text.documents import NO_TEXT, Documents
from swarmtext.text.schema import VECTORIZER
from swarmtext.text.views import Vectorizer
from swarmtext.text.words import Analyzer

UNFAMILIAR, LOW_CONFIDENCE = "unlike the training texts", "low confidence"
OUT_OF_REACH = "the precision asked for cannot be reached"
_ROWS_AT_ONCE = 4096
_WORDS_SHOWN = 5


@dataclass(frozen=True)
class Routing:
    """One entry for each document. One with no text has an empty `predicted` and no confidence."""

    predicted: list[Any]
    confidence: list[float | None]
    review: list[str]
    ranked: list[list[tuple[Any, float]]]
    words: list[list[str]] | None


@dataclass(frozen=True)
class Router:
    kind: ClassVar[str] = "router"
    vectorizer: Vectorizer
    classes: list[Any]
    svm: Svm
    profiles: Profiles | None
    inverse_temperature: float
    novelty: NoveltyDetector
    precision: float | None  # the precision asked for, if any
    threshold: float | None  # the confidence that reaches it, if any does
    trained_on: np.ndarray  # fingerprints
    class_shares: np.ndarray
    review_rate: float
    documents: int
    settings: dict[str, Any]
    text_columns: list[str] = field(default_factory=list)  # these three say how `train` read its input
    label_column: str | None = None
    label_map: dict[str, str] = field(default_factory=dict)

    @property
    def analyzer(self) -> Analyzer:
        return self.vectorizer.analyzer

    @property
    def takes_counts(self) -> bool:
        return self.vectorizer.takes_counts

    def route(self, documents: Documents, backend: Backend, top: int = 1, explain: bool = False) -> Routing:
        check_count("top", top, 1)
        chances, unfamiliar, words = self.classify(documents, backend, explain)
        order = np.argsort(-chances, axis=1, kind="stable")[:, :top]
        chances, filled = np.take_along_axis(chances, order, axis=1), documents.has_text()
        ranked = [
            [(self.classes[at], chance) for at, chance in zip(places, row, strict=True)] if present else []
            for places, row, present in zip(order.tolist(), chances.tolist(), filled.tolist(), strict=True)
        ]
        reasons = review_reasons(chances[:, 0], unfamiliar, self.precision, self.threshold)
        return Routing(
            predicted=[row[0][0] if row else "" for row in ranked],
            confidence=[row[0][1] if row else None for row in ranked],
            review=np.where(filled, reasons, NO_TEXT).tolist(),
            ranked=ranked,
            words=words if explain else None,
        )

    def classify(
        self, documents: Documents, backend: Backend, explain: bool = False
    ) -> tuple[np.ndarray, np.ndarray, list[list[str]]]:
        """Each document's class probabilities, whether it is unfamiliar and, with `explain`, its strongest words."""
        documents.check_kind(self.takes_counts)
        count = len(documents)
        chances, unfamiliar, words = np.empty((count, len(self.classes))), np.empty(count, bool), []
        for first in range(0, count, _ROWS_AT_ONCE):
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, count))
            batch = documents.take(rows).analyzed(self.analyzer)
            views = self.vectorizer.transform(batch, backend)
            chances[rows] = probabilities(self.values(views, backend), self.inverse_temperature)
            unfamiliar[rows] = self.novelty.is_unfamiliar(views[0], backend)
            if explain:
                words += self._words(batch, self.svm.word_contributions(views, chances[rows].argmax(axis=1), backend))
        return chances, unfamiliar, words

    def values(self, views: list[Array], backend: Backend) -> np.ndarray:
        return self.svm.values(views, backend) + (self.profiles.values(views, backend) if self.profiles else 0)

    def seen(self, documents: Documents) -> np.ndarray:
        """Whether the router was trained on each document."""
        return np.isin(documents.fingerprints(), self.trained_on)

    def _words(self, documents: Documents, contributions: sparse.csr_matrix) -> list[list[str]]:
        keys, explanations = self.vectorizer.ngrams[0].keys[contributions.indices], []
        for row, spelling in enumerate(documents.spellings()):
            entries = slice(*contributions.indptr[row : row + 2])
            pairs = zip(contributions.data[entries].tolist(), keys[entries].tolist(), strict=True)
            explanations.append([spelling[key] for size, key in sorted(pairs, reverse=True)[:_WORDS_SHOWN] if size > 0])
        return explanations

    def save(self, path: str | Path) -> None:
        write_model(path, schema.dump(SCHEMA, self))


def review_reasons(
    confidence: np.ndarray, unfamiliar: np.ndarray, precision: float | None, threshold: float | None
) -> np.ndarray:
    """Why a person should look at each row, or an empty string."""
    if threshold is None:
        doubt = np.array("" if precision is None else OUT_OF_REACH)
    else:
        doubt = np.where(confidence < threshold, LOW_CONFIDENCE, "")
    return np.where(unfamiliar, UNFAMILIAR, doubt)


_BY_CLASS = ArrayOf("f", "classes")
SCHEMA = Struct(
    Router,
    Router.kind,
    vectorizer=VECTORIZER,
    classes=ListOf(str | int | float, "classes"),
    svm=OneOf(
        Struct(
            KernelSvm,
            "rbf",
            support=ListOf(
                ArrayOf("f", "support", "columns of view {}", types=np.ndarray | sparse.csc_matrix), "views"
            ),
            gammas=ArrayOf("f", "views"),
            multipliers=ArrayOf("f", "support", "classes"),
            bias=_BY_CLASS,
            unit_length=bool,
        ),
        Struct(
            LinearSvm,
            "linear",
            columns=ListOf(ArrayOf("i", "weights of view {}"), "views"),
            weights=ListOf(ArrayOf("f", "weights of view {}", "classes"), "views"),
            bias=_BY_CLASS,
        ),
    ),
    profiles=OneOf(Struct(Profiles, weights=sparse_matrix("classes + 1", "n-grams"), baseline=_BY_CLASS), None),
    inverse_temperature=float,
    novelty=Struct(NoveltyDetector, reference=sparse_matrix("reference", "columns of view 0"), least_similarity=float),
    precision=float | None,
    threshold=float | None,
    trained_on=ArrayOf("u", "texts"),
    class_shares=_BY_CLASS,
    review_rate=float,
    documents=int,
    settings=dict,
    text_columns=ListOf(str),
    label_column=str | None,
    label_map=dict,
)


def load_router(state: dict[str, Any]) -> Router:
    """Also checks what the schema cannot say. An encoder's width is known only once it is loaded."""
    sizes: dict[str, int] = {}
    router: Router = schema.load(SCHEMA, state, sizes)
    names, svm = router.vectorizer.names, router.svm
    widths = [len(view.keys) for view in router.vectorizer.ngrams]
    require(sizes["classes"] >= 2 and sizes["views"] == len(names) and names[0] == "words")
    require(not router.profiles or router.profiles.weights.shape == (sizes["classes"] + 1, sum(widths)))
    if isinstance(svm, KernelSvm):
        require(list(map(sparse.issparse, svm.support)) == [name != "encoder" for name in names])
    else:
        for columns, width in zip(svm.columns, [*widths, np.inf], strict=False):
            require(columns.min(initial=0) >= 0 and columns.max(initial=-1) < width)
    return router
