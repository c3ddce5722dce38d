"""Cells are strings. One that was something else in its file also carries that, for the writers to put back."""

import datetime
import json
import re
from decimal import Decimal
from functools import cache
from typing import Any, Self

# Zeros between literal characters or gaps, as for a postcode: 00000, 000\-0000 or "T-"000.
_DIGITS_FORMAT = re.compile(r'(?:0|[-() ]|[\\_].|"[^"]*")+')
_FORMAT_PART = re.compile(r'(0)|_.|\\(.)|"([^"]*)"|(.)')
_quoted = json.JSONEncoder(ensure_ascii=False).encode


class TypedCell(str):
    __slots__ = ("link", "number_format", "value")
    value: Any
    number_format: str | int | None  # a workbook's: a code, or the number of a built-in one, such as 0 for General
    link: str | None

    def __new__(
        cls, text: str, value: Any = None, number_format: str | int | None = None, link: str | None = None
    ) -> Self:
        cell = super().__new__(cls, text)
        cell.value, cell.number_format, cell.link = value, number_format, link
        return cell


class JsonCell(TypedCell):
    """Its text is its JSON, so a number keeps its digits."""

    __slots__ = ()


class ErrorCell(TypedCell):
    """A workbook's error, such as #N/A. It is passed on, but is no text, label or date."""

    __slots__ = ()


NULL, ABSENT = TypedCell(""), TypedCell("")  # JSON's null, and a key that a record lacks


def content(cell: str) -> str:
    """What a cell says, as a plain string."""
    return cell if type(cell) is str else "" if isinstance(cell, ErrorCell) else str(cell)


def value_of(cell: Any) -> Any:
    """What a cell holds, for a file without number formats, where leading zeros need a string."""
    if not isinstance(cell, TypedCell):
        return cell
    return str(cell) if pads_digits(cell.number_format) else cell.value


@cache
def pads_digits(number_format: str | int | None) -> bool:
    digits = _DIGITS_FORMAT.fullmatch(number_format.partition(";")[0]) if isinstance(number_format, str) else None
    return digits is not None and [zero for zero, *_ in _FORMAT_PART.findall(digits[0])].count("0") > 1


def padded_digits(number: int, number_format: str) -> str:
    parts = _FORMAT_PART.findall(number_format.partition(";")[0])
    places = sum(bool(zero) for zero, *_ in parts)
    digits = str(number).zfill(places)
    spare = len(digits) - places + 1  # the first place takes all that the others cannot
    filling = iter([digits[:spare], *digits[spare:]])
    return "".join(next(filling) if zero else "".join(literal) for zero, *literal in parts)


def cell_text(value: object) -> str:
    """A typed cell as a person would have typed it: 7 and not 7.0, an id in full, and a date without a midnight."""
    if isinstance(value, str):
        return str(value)
    if value is None or value != value:
        return ""
    if isinstance(value, float):
        return str(whole_number(value)) if is_whole(value) else repr(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, Decimal):
        return format(value, "f")
    return json_text(value) if isinstance(value, bool | list | tuple | dict) else str(value)


def is_whole(number: float) -> bool:
    return number.is_integer() and abs(number) < 1e30  # no id is longer


def whole_number(number: float) -> int:
    """Past 2^53, `int` would show digits that the file never held."""
    return int(number) if abs(number) < 2**53 else int(Decimal(repr(number)))


def json_text(value: Any) -> str:
    if isinstance(value, JsonCell):
        return value
    value = value_of(value)
    if isinstance(value, str):
        return _quoted(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_quoted(str(key))}: {json_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(json_text, value)) + "]"
    if value is None or value != value:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int | float | Decimal) and abs(value) != float("inf"):
        return repr(value) if isinstance(value, float) else cell_text(value)
    return _quoted(cell_text(value))
