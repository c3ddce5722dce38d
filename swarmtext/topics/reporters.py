"""Who wrote each row and when, and how much that makes a group of rows count."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any, Self

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.names import group_numbers, shorten
from swarmtext.text.documents import Documents, Texts, as_texts
from swarmtext.text.words import HAN, fold

WINDOW, HALF_LIFE = 0.1, 0.25  # of the span of the dates
_STRAY_DATES = 0.01  # at each end, such as 1900-01-01, which must not stretch the span
_NAME_PART = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Reporters:
    authors: Sequence[str] | None = None  # a blank one is a person of its own
    dates: Sequence[date | None] | None = None

    @classmethod
    def checked(cls, groups: Any, dates: Any, count: int) -> Self:
        """From a caller's lists, arrays or pandas columns, for `count` rows."""
        if dates is not None and np.asarray(dates).dtype.kind == "M":
            dates = np.asarray(dates, "datetime64[D]")  # finer units would turn into integers
        authors, days = (None if values is None else as_texts(values) for values in (groups, dates))
        for name, values in (("groups", authors), ("dates", days)):
            if values is not None and len(values) != count:
                raise InputError(f"There are {count} rows but {len(values)} {name}.")
        return cls(authors, None if days is None else list(map(_as_date, days)))

    def votes(self, rows: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """A person has one vote in each group, shared among their rows."""
        if self.authors is None:
            return np.ones(len(rows))
        people = np.array(group_numbers([self.authors[row] for row in rows.tolist()]))
        _, which, counts = np.unique(groups * len(rows) + people, return_inverse=True, return_counts=True)
        return 1 / counts[which]

    def crowds(self, rows: np.ndarray, groups: np.ndarray, votes: np.ndarray, searched: np.ndarray) -> np.ndarray:
        """Each group's votes beyond the first in its best window of time, counted up to twice if that is recent.

        So a burst outranks a complaint that comes all year. An undated vote counts in every window. Time is
        measured against the span of the `searched` rows.
        """
        if not self.dates or not len(known := searched[self._days[searched] > 0]):
            return np.bincount(groups, votes).round() - 1
        earliest, latest = np.quantile(self._days[known], [_STRAY_DATES, 1 - _STRAY_DATES], method="nearest")
        span, days = max(latest - earliest, 1), self._days[rows]
        keys = groups * 2.0**32 + days
        order = np.argsort(keys)
        totals = np.append(0, (votes * (days > 0))[order].cumsum())
        ends, starts = np.searchsorted(keys[order], keys, "right"), np.searchsorted(keys[order], keys - WINDOW * span)
        within = totals[ends] - totals[starts] + np.bincount(groups, votes * (days == 0))[groups]
        recency = 1 + 0.5 ** (np.maximum(latest - days, 0) / (HALF_LIFE * span))
        best = np.zeros(groups.max() + 1)
        np.maximum.at(best, groups, (within - 1).round(3) * recency)
        return best

    def period(self, rows: np.ndarray) -> tuple[str | None, str | None]:
        """The first and the last date of these rows."""
        days = list(filter(None, (self.dates[row] for row in rows.tolist()))) if self.dates else []
        return (min(days).isoformat(), max(days).isoformat()) if days else (None, None)

    def without_names(self, keywords: list[str], documents: Documents, rows: np.ndarray) -> list[str]:
        """People sign their texts, and a summary must not name them. "price" stays if others than Ms Price write it."""
        if self.authors is None or not isinstance(documents, Texts):
            return keywords
        written = [(self.authors[row], documents.texts[row]) for row in rows.tolist()]
        names = {part for author in {author for author, _ in written} for part in _parts(author)}
        signatures = set()
        if listed := _names_in(" ".join(keywords), names):
            uses = [(_names_in(text, listed), _parts(author)) for author, text in written]
            signatures = {
                name for name in listed if sum(1 if name in own else -1 for used, own in uses if name in used) >= 0
            }
        return [keyword for keyword in keywords if not _names_in(keyword, signatures)]

    def each_without_names(
        self, keywords: list[list[str]], documents: Documents, rows: np.ndarray, labels: np.ndarray
    ) -> list[list[str]]:
        """For the keywords of each label, which these rows gave."""
        return [self.without_names(words, documents, rows[labels == label]) for label, words in enumerate(keywords)]

    @cached_property
    def _days(self) -> np.ndarray:
        """0 where there is no date."""
        return np.array([day.toordinal() if day else 0 for day in self.dates or ()], np.int64)


UNKNOWN = Reporters()


def _as_date(text: str) -> date | None:
    try:
        return date.fromisoformat(text[:10]) if text.strip() else None
    except ValueError as error:
        raise InputError(f"dates must be dates, or be written as 2025-03-31; got {shorten(text)!r}.") from error


def _parts(text: str) -> list[str]:
    return _NAME_PART.findall(fold(text))


def _names_in(text: str, names: set[str]) -> set[str]:
    """A Chinese name has no spaces round it."""
    folded = fold(text)
    unspaced = (name for name in names if name in folded and HAN.search(name))
    return names.intersection(_NAME_PART.findall(folded)).union(unspaced)
