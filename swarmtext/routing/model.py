"""A trained router, and how it is stored. Loading one and routing need neither scikit-learn nor Numba."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy import sparse

from swarmtext.backends.base import Array, Backend
from swarmtext.errors import InputError, check_count
from swarmtext.files import schema
from swarmtext.files.label_scheme import LabelScheme
from swarmtext.files.model_file import write_model
from swarmtext.files.schema import ArrayOf, ListOf, OneOf, Struct, require, sparse_matrix
from swarmtext.routing.confidence import Thresholds, check_precision
from swarmtext.routing.cues import Cues
from swarmtext.routing.judge import FEATURES, Judge, Scale, SetJudge
from swarmtext.routing.neighbours import Neighbours
from swarmtext.routing.novelty import Novelty
from swarmtext.routing.profiles import Profiles
from swarmtext.routing.svm import KernelSvm, LinearSvm, Svm
from swarmtext.routing.targets import Targets, targets_of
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
    untypical: list[bool]  # true of a quarter of the texts of known classes, and of most others


class Classified(NamedTuple):
    chances: np.ndarray  # (rows, classes)
    unfamiliar: np.ndarray
    untypical: np.ndarray
    words: list[list[str]]


@dataclass(frozen=True)
class Router:
    kind: ClassVar[str] = "router"
    vectorizer: Vectorizer
    classes: list[Any]
    scheme: LabelScheme
    svm: Svm
    profiles: Profiles | Cues | None
    neighbours: Neighbours
    judge: Judge
    level_inverse_temperatures: list[float]
    novelty: Novelty
    thresholds: Thresholds | None  # format 1 kept none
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

    @cached_property
    def targets(self) -> Targets:
        return targets_of(self.classes, self.scheme)

    def at_precision(self, precision: float | None) -> Self:
        """The same router, with the threshold for another precision. None changes nothing."""
        if precision is None or precision == self.precision:
            return self
        if self.thresholds is None:
            raise InputError("A router from before 0.3.0 knows one threshold only. Train it again to choose another.")
        threshold, coverage = self.thresholds.reaching(precision)
        return replace(self, precision=precision, threshold=threshold, review_rate=1 - coverage)

    def reaching(self, precision: float | None) -> Self:
        """`at_precision`, but it refuses one that is out of reach."""
        check_precision(precision)
        router = self.at_precision(precision)
        if precision and router.threshold is None and self.thresholds:
            raise InputError(f"This router cannot promise a precision of {precision:g}. {self.thresholds.advice()}")
        return router

    def route(self, documents: Documents, backend: Backend, top: int = 1, explain: bool = False) -> Routing:
        check_count("top", top, 1)
        found, filled = self.classify(documents, backend, explain), documents.has_text()
        ranked = self.targets.ranked(found.chances, top)
        reasons = np.full(len(ranked), OUT_OF_REACH if self.precision and self.threshold is None else "", object)
        if self.threshold is not None:
            doubtful = np.array([row[0][1] < self.threshold for row in ranked], bool)
            levels = self.targets.doubtful_level(
                found.chances[doubtful], self.threshold, self.level_inverse_temperatures
            )
            reasons[doubtful] = [f"{LOW_CONFIDENCE} in {level}" if level else LOW_CONFIDENCE for level in levels]
        ranked = [row if present else [] for row, present in zip(ranked, filled.tolist(), strict=True)]
        return Routing(
            predicted=[row[0][0] if row else "" for row in ranked],
            confidence=[row[0][1] if row else None for row in ranked],
            review=np.where(filled, np.where(found.unfamiliar, UNFAMILIAR, reasons), NO_TEXT).tolist(),
            ranked=ranked,
            words=found.words if explain else None,
            untypical=(found.untypical & filled).tolist(),
        )

    def classify(self, documents: Documents, backend: Backend, explain: bool = False) -> Classified:
        """With `explain`, it also finds the strongest words for each document's top class."""
        documents.check_kind(self.takes_counts)
        count = len(documents)
        found = Classified(np.empty((count, len(self.classes))), np.empty(count, bool), np.empty(count, bool), [])
        for first in range(0, count, _ROWS_AT_ONCE):
            rows = np.arange(first, min(first + _ROWS_AT_ONCE, count))
            batch = documents.take(rows).analyzed(self.analyzer)
            views = self.vectorizer.transform(batch, backend)
            evidence = self.values(views, backend), self.neighbours.find(views[0], backend)
            found.chances[rows] = self.judge.chances(*evidence)
            found.unfamiliar[rows] = self.novelty.is_unfamiliar(*evidence)
            found.untypical[rows] = self.novelty.is_untypical(*evidence)
            if explain:
                winners = found.chances[rows].argmax(axis=1)
                found.words.extend(self._words(batch, self.svm.word_contributions(views, winners, backend)))
        return found

    def values(self, views: list[Array], backend: Backend) -> np.ndarray:
        profiles = self.profiles.values(views, backend) if self.profiles else 0
        return self.targets.class_values(self.svm.values(views, backend) + profiles)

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

    def save(self, path: str | Path, summary: dict[str, Any] | None = None) -> None:
        write_model(path, schema.dump(SCHEMA, self) | {"summary": summary})


_BY_CLASS, _BY_PROBLEM = ArrayOf("f", "classes"), ArrayOf("f", "problems")
_JUDGE = {
    "scale": Struct(Scale, inverse_temperature=float, centre=float, spread=float),
    "shares": _BY_CLASS,
    "weights": OneOf(ArrayOf("f", "features + 1"), None),
}
_BY_THRESHOLD = ArrayOf("f", "thresholds")
SCHEMA = Struct(
    Router,
    Router.kind,
    vectorizer=VECTORIZER,
    classes=ListOf(str | int | float, "classes"),
    scheme=Struct(LabelScheme, several=bool, levels=ListOf(str, container=tuple)),
    svm=OneOf(
        Struct(
            KernelSvm,
            "rbf",
            support=ListOf(
                ArrayOf("f", "support", "columns of view {}", types=np.ndarray | sparse.csc_matrix), "views"
            ),
            gammas=ArrayOf("f", "views"),
            multipliers=ArrayOf("f", "support", "problems"),
            bias=_BY_PROBLEM,
            unit_length=bool,
        ),
        Struct(
            LinearSvm,
            "linear",
            columns=ListOf(ArrayOf("i", "weights of view {}"), "views"),
            weights=ListOf(ArrayOf("f", "weights of view {}", "problems"), "views"),
            bias=_BY_PROBLEM,
        ),
    ),
    profiles=OneOf(
        Struct(Profiles, "profiles", weights=sparse_matrix("problems + 1", "n-grams"), baseline=_BY_PROBLEM),
        Struct(Cues, "cues", powers=sparse_matrix("problems", "n-grams"), weight=float),
        None,
    ),
    neighbours=Struct(
        Neighbours,
        reference=sparse_matrix("reference", "columns of view 0"),
        members=sparse_matrix("reference", "classes"),
    ),
    judge=OneOf(Struct(SetJudge, "sets", **_JUDGE), Struct(Judge, "classes", **_JUDGE)),
    level_inverse_temperatures=ListOf(float),
    novelty=Struct(Novelty, least_similarity=float, least_value=float | None, typical_value=float | None),
    thresholds=OneOf(
        Struct(Thresholds, confidence=_BY_THRESHOLD, precision=_BY_THRESHOLD, coverage=_BY_THRESHOLD), None
    ),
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
    sizes = {"features + 1": FEATURES + 1}
    router: Router = schema.load(SCHEMA, state, sizes)
    names, svm = router.vectorizer.names, router.svm
    widths = [len(view.keys) for view in router.vectorizer.ngrams]
    require(sizes["classes"] >= 2 and sizes["views"] == len(names) and names[0] == "words")
    require(sizes["problems"] == router.targets.problems.shape[1] and router.targets.classes == router.classes)
    require(isinstance(router.judge, SetJudge) == router.scheme.several)
    require(len(router.level_inverse_temperatures) == len(router.scheme.levels[1:]))
    expected = {"problems + 1": sizes["problems"] + 1, "n-grams": sum(widths)}
    require(all(sizes.get(name, size) == size for name, size in expected.items()))
    if isinstance(svm, KernelSvm):
        require(list(map(sparse.issparse, svm.support)) == [name != "encoder" for name in names])
    else:
        for columns, width in zip(svm.columns, [*widths, np.inf], strict=False):
            require(columns.min(initial=0) >= 0 and columns.max(initial=-1) < width)
    return router
