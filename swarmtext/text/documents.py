"""What both jobs take: texts, or terms that are already counted. The two offer one interface."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Number
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from scipy import sparse

from swarmtext.errors import InputError
from swarmtext.files.table import is_blank
from swarmtext.text.ngrams import KeyedCounts, content_stems, digests, keys_of
from swarmtext.text.signatures import signed_copies
from swarmtext.text.words import Analyzer, Tokens, fold, lengths_of
from swarmtext.text.written import as_written

NO_TEXT = "no text"


class Documents(Protocol):
    are_counts: ClassVar[bool]

    def check_kind(self, takes_counts: bool) -> None:
        if takes_counts != self.are_counts:
            wanted, given = ("term counts (ARFF)" if counts else "text" for counts in (takes_counts, self.are_counts))
            raise InputError(f"This model was made from {wanted}, and the input holds {given}.")

    def __len__(self) -> int: ...

    def take(self, rows: Sequence[int] | np.ndarray) -> Self: ...

    def has_text(self) -> np.ndarray: ...

    def sizes(self) -> np.ndarray:
        """Each document's number of characters, or of counts."""

    @property
    def digest(self) -> str:
        """Identifies the whole collection."""

    def fingerprints(self) -> np.ndarray:
        """A number for each document, equal for those that differ only in case, width or spacing."""

    def identities(self) -> Sequence[Hashable]:
        """A value for each document, equal for exact copies. Quicker than `fingerprints`."""

    def signed_copies(self) -> np.ndarray:
        """Pairs, shape (2, pairs), of documents that differ by a greeting or a signature."""

    def analyzed(self, analyzer: Analyzer) -> Self:
        """The same documents split into words, which the methods below need."""

    @property
    def tokens(self) -> Tokens: ...

    def openings(self, length: int) -> list[str]:
        """The first characters of each document, normalised."""

    def term_counts(self) -> tuple["TermCounts", list[str]]:
        """The counts of the content words' stems, and each stem's usual spelling."""

    def keyed_counts(self) -> KeyedCounts:
        """The same counts, by the stems' keys."""

    def spellings(self) -> Iterator[dict[int, str]]:
        """For each document, how it spells each of its stems, by key."""


@dataclass(frozen=True, eq=False)
class Texts(Documents):
    are_counts = False
    texts: Sequence[str]
    _tokens: Tokens | None = field(default=None, repr=False)

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        return replace(self, texts=[self.texts[row] for row in rows], _tokens=self._tokens and self._tokens.take(rows))

    def has_text(self) -> np.ndarray:
        return ~np.fromiter(map(is_blank, self.texts), bool, len(self))

    def sizes(self) -> np.ndarray:
        return lengths_of(self.texts)

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256()
        for text in self.texts:
            digest.update(text.encode(errors="surrogatepass") + b"\xff")
        return digest.hexdigest()

    def fingerprints(self) -> np.ndarray:
        return digests(map(fold, self.texts))

    def identities(self) -> Sequence[Hashable]:
        return self.texts

    def signed_copies(self) -> np.ndarray:
        return signed_copies(self.texts)

    def openings(self, length: int) -> list[str]:
        return [text[:length] for text in self.tokens.normalized]

    def analyzed(self, analyzer: Analyzer) -> Self:
        is_done = self._tokens is not None and self._tokens.analyzer == analyzer
        return self if is_done else replace(self, _tokens=analyzer.tokenize(self.texts))

    @property
    def tokens(self) -> Tokens:
        assert self._tokens is not None, "call analyzed first"
        return self._tokens

    def term_counts(self) -> tuple["TermCounts", list[str]]:
        tokens = self.tokens
        uses = np.bincount(tokens.ids, minlength=len(tokens.words))
        content = np.flatnonzero(tokens.is_content)
        commonest_last = content[np.argsort(uses[content], kind="stable")]
        spelling = {tokens.stems[word]: tokens.words[word] for word in commonest_last}
        terms = sorted(spelling)
        column = {term: position for position, term in enumerate(terms)}
        columns = np.full(len(tokens.words), -1, np.int32)
        columns[content] = [column[tokens.stems[word]] for word in content]
        columns = columns[tokens.ids]
        kept = columns >= 0
        entries = np.ones(kept.sum(), np.float32), (tokens.rows[kept], columns[kept])
        matrix = sparse.csr_matrix(entries, shape=(len(self), len(terms)))
        return TermCounts(matrix, terms), [spelling[term] for term in terms]

    def keyed_counts(self) -> KeyedCounts:
        return content_stems(self.tokens)

    def spellings(self) -> Iterator[dict[int, str]]:
        tokens, keys = self.tokens, keys_of(self.tokens.stems).tolist()
        for text, ids in zip(tokens.cleaned, np.split(tokens.ids, tokens.offsets[1:-1]), strict=False):
            folded = {keys[word]: tokens.words[word] for word in ids[tokens.is_content[ids]].tolist()}
            words = list(folded.values())
            yield dict(zip(folded, as_written(words, text), strict=True)) if tokens.analyzer.any_script else folded


@dataclass(frozen=True, eq=False)
class TermCounts(Documents):
    """Counts of named terms, as in an ARFF file."""

    are_counts = True
    matrix: sparse.csr_matrix
    terms: list[str]

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        return replace(self, matrix=self.matrix[np.asarray(rows, int)])

    def has_text(self) -> np.ndarray:
        return np.asarray((self.matrix != 0).sum(axis=1)).ravel() > 0

    def sizes(self) -> np.ndarray:
        return np.diff(self.matrix.indptr)

    @cached_property
    def digest(self) -> str:
        arrays = self.matrix.data, self.matrix.indices, self.matrix.indptr, digests(self.terms)
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()

    def fingerprints(self) -> np.ndarray:
        entries = digests(self.terms)[self.matrix.indices] * self.matrix.data.astype(np.float32).view(np.uint32)
        return np.diff(np.concatenate([np.zeros(1, np.uint64), np.cumsum(entries)])[self.matrix.indptr])

    def identities(self) -> Sequence[Hashable]:
        return self.fingerprints().tolist()

    def signed_copies(self) -> np.ndarray:
        return np.empty((2, 0), np.intp)

    def openings(self, length: int) -> list[str]:
        return [" ".join(sorted(self.terms[term] for term in row))[:length] for row in self._terms_by_row()]

    def analyzed(self, analyzer: Analyzer) -> Self:
        return self

    @property
    def tokens(self) -> Tokens:
        raise InputError("An encoder needs texts, and this input holds term counts.")

    def term_counts(self) -> tuple["TermCounts", list[str]]:
        return self, self.terms

    def keyed_counts(self) -> KeyedCounts:
        keys, columns = np.unique(keys_of(self.terms), return_inverse=True)
        entries, shape = self.matrix.tocoo(), (len(self), len(keys))
        matrix = sparse.csr_matrix((entries.data, (entries.row, columns[entries.col])), shape, "float32")
        matrix.eliminate_zeros()
        return KeyedCounts(matrix, keys)

    def spellings(self) -> Iterator[dict[int, str]]:
        keys = keys_of(self.terms).tolist()
        return ({keys[term]: self.terms[term] for term in row} for row in self._terms_by_row())

    def _terms_by_row(self) -> Iterator[list[int]]:
        return (row.tolist() for row in np.split(self.matrix.indices, self.matrix.indptr[1:-1]))


def as_documents(values: Any) -> Documents:
    return values if isinstance(values, Texts | TermCounts) else Texts(as_texts(values, join_columns=True))


def as_texts(values: Any, join_columns: bool = False) -> list[str]:
    """One string for each entry of a list, array or pandas column. A missing value becomes an empty string.

    With `join_columns`, a table gives each row's cells on lines of their own, as a repeated `--text` does.
    """
    if isinstance(values, str | bytes) or sparse.issparse(values):
        raise InputError("Expected a sequence of texts. For matrices, use SwarmSVC or MayflySelector.")
    cells = np.asarray(values if hasattr(values, "__len__") else list(values), dtype=object)
    if cells.ndim == 2 and cells.shape[1] == 1:
        cells = cells[:, 0]
    if cells.ndim == 2 and join_columns and cells.size:
        if all(isinstance(cell, Number) for cell in cells.flat):
            raise InputError(
                "Expected columns of texts, and got numbers. For matrices, use SwarmSVC or MayflySelector."
            )
        columns = [["" if is_blank(text) else text for text in as_texts(column)] for column in cells.T]
        return ["\n".join(filter(None, parts)) for parts in zip(*columns, strict=True)]
    if cells.ndim != 1:
        raise InputError(f"Expected {'columns' if join_columns else 'one column'} of texts; got shape {cells.shape}.")
    return [cell if type(cell) is str else _as_text(cell) for cell in cells]


def is_missing(value: Any) -> bool:
    # pandas' NA and NaT are known by name, so that pandas need not be installed.
    return value is None or type(value).__name__ in ("NAType", "NaTType") or bool(value != value)


def _as_text(value: Any) -> str:
    return "" if is_missing(value) else value.decode() if isinstance(value, bytes) else str(value)
