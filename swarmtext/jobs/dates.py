"""A column of dates. Day and month are never guessed: the column must settle their order, or the user must."""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date, datetime

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus

# Formats apply once the time of day is cut off and every separator has become a slash.
_PLAIN_FORMATS = ("%Y/%m/%d", "%Y/%m", "%d/%b/%Y", "%d/%B/%Y", "%b/%d/%Y", "%B/%d/%Y", "%d/%b/%y", "%b/%Y", "%B/%Y")
_RIVAL_FORMATS = {"day": ("%d/%m/%Y", "%d/%m/%y"), "month": ("%m/%d/%Y", "%m/%d/%y"), "year": ("%y/%m/%d",)}
_TIME_OF_DAY = re.compile(r"((?<=\d)[T,\s]|(?<=[日号]))\D{0,6}\d{1,2}[:时点].*")
_SEPARATORS = re.compile(r"[-/.,\s年月日号]+")
_COMPACT = re.compile(r"^(\d{4})(\d\d)(\d\d)$")
_MOST_UNREADABLE = 0.05  # a few entries such as "unknown" count as undated; more mean the wrong column or format


def corpus_dates(corpus: Corpus, column: str | None, date_format: str | None) -> list[date | None] | None:
    if column is None and date_format:
        raise InputError("--date-format needs --date COLUMN.")
    return None if column is None else read_dates(corpus.column(column), column, date_format)


def since_date(typed: str, column: str | None, date_format: str | None) -> date:
    """It may be written with the year first, or as the column's dates are."""
    if column is None:
        raise InputError("--since needs --date COLUMN.")
    day = _parse(_slashed(typed), _PLAIN_FORMATS) or _parse(typed.strip(), [date_format] if date_format else [])
    if day is None:
        raise InputError(f"--since needs a date with the year first, such as 2025-03-01; got {typed[:40]!r}.")
    return day


def read_dates(values: Sequence[str], column: str, date_format: str | None = None) -> list[date | None]:
    """One date for each value, or None where there is none."""
    typed = {value: value.strip() for value in dict.fromkeys(values) if value.strip()}
    if date_format:
        days = {
            value: _parse(text, [date_format]) or _parse(_day(text), [date_format]) for value, text in typed.items()
        }
        # A workbook's real dates arrive with the year first, whatever the format of its typed ones.
        days = {value: day or _parse(_slashed(typed[value]), _PLAIN_FORMATS[:1]) for value, day in days.items()}
    else:
        slashed = {value: _slashed(text) for value, text in typed.items()}
        readings = {text: _parse(text, _PLAIN_FORMATS) for text in set(slashed.values())}
        readings |= _settle_order({text: value for value, text in slashed.items() if not readings[text]}, column)
        days = {value: readings[text] for value, text in slashed.items()}
    filled = [value for value in values if value in typed]
    if not filled:
        raise InputError(f"The date column {column!r} is empty.")
    unreadable = [value for value in filled if days[value] is None]
    if len(unreadable) > _MOST_UNREADABLE * len(filled):
        raise InputError(
            f"The column {column!r} has values that are not dates, {len(unreadable):,} of {len(filled):,}, such as "
            f"{unreadable[0][:40]!r}. Name another column, or give the format, as in --date-format %d/%m/%Y."
        )
    return [days.get(value) for value in values]


def _settle_order(originals: dict[str, str], column: str) -> dict[str, date | None]:
    """Reads dates such as 01/02/2024 in the one order that fits them all. `originals` gives each as it was typed."""
    orders = {first: {text: _parse(text, formats) for text in originals} for first, formats in _RIVAL_FORMATS.items()}
    dated = [text for text in originals if any(days[text] for days in orders.values())]
    fitting = {first: days for first, days in orders.items() if all(days[text] for text in dated)}
    if not fitting:
        day_first, month_first = (next(text for text in dated if not orders[name][text]) for name in ("month", "day"))
        raise InputError(
            f"The column {column!r} mixes orders of day and month, as in {originals[day_first]!r} and "
            f"{originals[month_first]!r}. Write its dates in one way."
        )
    for text in dated:
        if len({days[text] for days in fitting.values()}) > 1:
            original = _day(originals[text])
            choices = " or ".join(f'--date-format "{_format_like(original, first)}"' for first in fitting)
            raise InputError(
                f"The dates in the column {column!r} are ambiguous: {original!r} could start with the "
                f"{' or the '.join(fitting)}. Add {choices}."
            )
    return next(iter(fitting.values()))


def _format_like(example: str, first: str) -> str:
    slashed = next(form for form in _RIVAL_FORMATS[first] if _parse(_slashed(example), [form]))
    return slashed.replace("/", _SEPARATORS.findall(example)[0])


def _day(text: str) -> str:
    return _TIME_OF_DAY.sub("", unicodedata.normalize("NFKC", text)).strip()


def _slashed(text: str) -> str:
    return _SEPARATORS.sub("/", _COMPACT.sub(r"\1/\2/\3", _day(text))).strip("/")


def _parse(text: str, formats: Sequence[str]) -> date | None:
    for date_format in formats:
        try:
            return datetime.strptime(text, date_format).date()
        except (ValueError, re.error):  # strptime passes on re.error for a format that repeats a field
            continue
    return None


def as_written(dates: Sequence[date | None] | None) -> list[str | None] | None:
    return None if dates is None else [day.isoformat() if day else None for day in dates]
