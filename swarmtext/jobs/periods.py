"""Topics over time: the rows since a date, and each topic's count by day, week or month."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.messages import translatable
from swarmtext.topics.summary import Change
from swarmtext.topics.trends import trends

TOO_EARLY, UNDATED = translatable("before --since"), translatable("no date")

_MOST_PERIODS = {"week": 26, "day": 31}  # a longer span takes the next larger unit
_STRAY_SHARE = 0.01  # of the dates at each end, which do not count towards the span
_MOST_FILLED = 240  # past this, a stray date such as 1900-01-01 would fill the chart with empty periods
_RECENT_SHARE = 0.15  # of the documents, that the latest periods must hold
_NEW = 0.1  # of its share now, that a topic had at most
_EPOCH = date(1970, 1, 1)

Dates = Sequence[date | None]


def leave_out_before(since: date, corpus: Corpus, dates: Dates) -> dict[int, str]:
    """Blanks the earlier and the undated records, which so keep their place. Gives the reason for each."""
    filled = np.flatnonzero(corpus.has_text()).tolist()
    days = {row: dates[row] for row in filled}
    reasons = {row: TOO_EARLY if day else UNDATED for row, day in days.items() if not day or day < since}
    if filled and len(reasons) == len(filled):
        latest = max(filter(None, days.values()), default="none")
        raise InputError(f"No text is dated {since} or later; the latest date is {latest}. Give an earlier --since.")
    corpus.leave_out(reasons)
    return reasons


def topics_over_time(dates: Dates, clusters: np.ndarray, k: int) -> dict[str, dict[str, Any]]:
    """The summary's `by_period`, in the unit that suits the span, and its `by_month`. Cluster -1 is not counted."""
    ordinals = np.fromiter((day.toordinal() if day else 0 for day in dates), np.int64, len(dates))
    counted = (ordinals > 0) & (clusters >= 0)
    days, clusters = (ordinals[counted] - _EPOCH.toordinal()).astype("datetime64[D]"), clusters[counted]
    unit = _unit(days)
    periods, counts = _count(days, unit, clusters, k)
    months, monthly = _count(days, "month", clusters, k)
    return {
        "by_period": {"unit": unit, "periods": periods, "counts": counts},
        "by_month": {"months": months, "counts": monthly},
    }


def recent_changes(by_period: dict[str, Any], names: Sequence[str]) -> dict[str, Any] | None:
    """The latest periods against those before them. Topics of one name count as one, under the first's number."""
    counts = np.array(by_period["counts"], int).reshape(-1, len(names))
    running = counts.sum(axis=1).cumsum()
    first = int(np.searchsorted(running, (1 - _RECENT_SHARE) * counts.sum(), "right"))
    if not first or first == len(counts):
        return None
    topics = [names.index(name) for name in names]
    before, now = (np.bincount(topics, part.sum(axis=0)).astype(int) for part in np.split(counts, [first]))
    signs, old, new = trends(before, now), before / max(before.sum(), 1), now / now.sum()
    changes = [
        Change(
            cluster=at,
            change="fading" if signs[at] < 0 else "new" if old[at] < _NEW * new[at] else "growing",
            share_before=float(old[at]),
            share_now=float(new[at]),
        )
        for at in np.flatnonzero(signs).tolist()
    ]
    return {"since": by_period["periods"][first], "changes": changes}


def _unit(days: np.ndarray) -> str:
    """The finest that gives few enough periods, and tells more dates apart than the one above it."""
    strays, unit = int(_STRAY_SHARE * len(days)), "month"
    usual = np.unique(np.sort(days)[strays : len(days) - strays])
    for finer, most in _MOST_PERIODS.items():
        used = np.unique(_starts(usual, finer))
        if len(used) > len(np.unique(_starts(usual, unit))) and len(_range(used, finer)) <= most:
            unit = finer
    return unit


def _starts(days: np.ndarray, unit: str) -> np.ndarray:
    """Each day's period. A week is known by its Monday."""
    if unit == "week":
        return days - (days.astype(np.int64) + _EPOCH.weekday()) % 7
    return days.astype("datetime64[M]") if unit == "month" else days


def _range(starts: np.ndarray, unit: str) -> np.ndarray:
    return np.arange(starts[0], starts[-1] + 1, 7 if unit == "week" else 1) if len(starts) else starts


def _count(days: np.ndarray, unit: str, clusters: np.ndarray, k: int) -> tuple[list[str], list[list[int]]]:
    starts = _starts(days, unit)
    used = np.unique(starts)
    periods = every if len(every := _range(used, unit)) <= _MOST_FILLED else used
    counts = np.bincount(np.searchsorted(periods, starts) * k + clusters, minlength=len(periods) * k)
    return periods.astype(str).tolist(), counts.reshape(-1, k).tolist()
