"""How a router does on the future: a second one is tuned and trained on the earlier rows, and scored on the latest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import numpy as np

from swarmtext.engine.watch import Watch
from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus
from swarmtext.jobs.reading import documents_of, headline_scores, labels_of
from swarmtext.messages import translatable
from swarmtext.routing.metrics import class_scores, routed_scores
from swarmtext.routing.preparation import document_labels, group_pairs
from swarmtext.routing.recipe import fit_router
from swarmtext.routing.settings import RouterSettings

_LATEST_SHARE = 0.2


@dataclass
class Period:
    since: date
    earlier: list[int]  # records
    earlier_groups: list[int] | None
    latest: list[int]  # records, less those of a group that began earlier
    undated: int
    earlier_unlabelled: list[int]


def split_by_date(
    dates: Sequence[date | None], rows: Sequence[int], groups: Sequence[int] | None, unlabelled: Sequence[int] = ()
) -> Period:
    """The latest fifth of the rows, as nearly as whole days allow."""
    dated = {row: day for row in rows if (day := dates[row])}
    days = sorted(dated.values())
    if not days or days[0] == days[-1]:
        raise InputError("The labelled rows have fewer than two different dates, so --date finds no latest period.")
    since = max(days[int(len(days) * (1 - _LATEST_SHARE))], next(day for day in days if day > days[0]))
    group_of = dict(zip(rows, groups or rows, strict=True))
    earlier = [row for row, day in dated.items() if day < since]
    earlier_groups = [group_of[row] for row in earlier]
    begun = set(earlier_groups)
    latest = [row for row, day in dated.items() if day >= since and group_of[row] not in begun]
    pool = [row for row in unlabelled if (day := dates[row]) and day < since]
    return Period(since, earlier, earlier_groups if groups else None, latest, len(rows) - len(dated), pool)


def score_latest_period(
    corpus: Corpus,
    period: Period,
    copies: dict[int, int],
    weights: dict[int, float],
    settings: RouterSettings,
    watch: Watch,
) -> tuple[dict[str, Any] | None, list[str]]:
    """The scores, and notes on them. The router of all rows is worth keeping even where there can be no scores.

    `copies` has a number for each labelled record, equal for copies of one text, and `weights` what it stands for.
    """
    notes = (
        [translatable("Rows with no date take no part in the latest period's score: {count:,}.", count=period.undated)]
        if period.undated
        else []
    )
    if not period.latest:
        return None, [
            *notes,
            translatable(
                "There is no score for the period since {since}: all its rows belong to groups that began earlier.",
                since=period.since,
            ),
        ]
    second_watch = replace(watch, progress=lambda stage, *steps: watch.report(f"Earlier rows: {stage}", *steps))
    try:
        earlier = documents_of(corpus, period.earlier + period.earlier_unlabelled)
        cells = labels_of(corpus, period.earlier) + [""] * len(period.earlier_unlabelled)
        known_labels = document_labels(earlier, cells, corpus.scheme)
        grouped = group_pairs(period.earlier_groups, len(period.earlier))
        router = fit_router(earlier, known_labels, grouped, settings, second_watch).model
    except InputError as error:
        return None, [
            *notes,
            translatable(
                "There is no score for the period since {since}, because the earlier rows alone cannot train a "
                "router. {reason}",
                since=period.since,
                reason=error.args[0],
            ),
        ]
    known = {copies[row] for row in period.earlier}
    fresh = [row for row in period.latest if copies[row] not in known]
    if not fresh:
        return None, [
            *notes,
            translatable(
                "There is no score for the period since {since}: all its texts repeat earlier ones.", since=period.since
            ),
        ]
    routing, labels = router.route(documents_of(corpus, fresh), settings.backend), labels_of(corpus, fresh)
    own = np.array([weights[row] for row in fresh])
    scores = class_scores(labels, routing.predicted, learnt=router.classes, scheme=router.scheme, weights=own)
    return {
        "since": period.since.isoformat(),
        "documents": len(fresh),
        **headline_scores(scores),
        "routed": routed_scores(zip(labels, routing.predicted, routing.review, strict=True), own.tolist()),
    }, notes
