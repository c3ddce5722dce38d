"""How much one request may ask, and checks that cost far less than the work that they refuse."""

import unicodedata

import numpy as np
from pydantic_core import PydanticCustomError

MOST_BYTES = 32 * 2**20
MOST_TEXTS = 10_000
MOST_RANKED = 100
MOST_CHARACTERS = 100_000  # in one text
MOST_ID_CHARACTERS, MOST_ID_DIGITS = 256, 20
MOST_MARKS = 100  # in a row; normalising sorts them, in time that grows as the square of their number
_MOST_SYNTAX = (10 + MOST_ID_DIGITS) * MOST_TEXTS  # bytes of JSON outside strings; "null," is five

_SPELT_OUT = [unicodedata.normalize("NFKC", chr(code)) for code in range(0x20001)]  # no later character grows
_LENGTH = np.array([len(form) for form in _SPELT_OUT], np.uint8)
_IS_MARK = np.array([unicodedata.combining(form[0]) > 0 for form in _SPELT_OUT])
del _SPELT_OUT


def normal_length(text: str) -> int:
    """The length with each character normalised as the models do it, which turns one into as many as 18."""
    return len(text) if text.isascii() else int(_look_up(_LENGTH, text).sum())


def check_text(text: str) -> str:
    if len(text) > MOST_CHARACTERS:
        fault = f"has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}"
    elif (length := normal_length(text)) > MOST_CHARACTERS:
        fault = f"has {length:,} characters after Unicode normalisation, and the limit is {MOST_CHARACTERS:,}"
    elif not text.isascii() and b"\1" * (MOST_MARKS + 1) in _look_up(_IS_MARK, text).tobytes():
        fault = f"has over {MOST_MARKS} combining marks in a row"
    else:
        return text
    raise PydanticCustomError("string_too_long", "The text {fault}.", {"fault": fault})


def check_id(value: object) -> object:
    """Nothing is converted, since the caller must get back exactly what it sent."""
    if type(value) is int and abs(value) < 10**MOST_ID_DIGITS:
        return value
    if isinstance(value, str) and len(value) <= MOST_ID_CHARACTERS:
        return value
    raise PydanticCustomError(
        "id_type",
        "An id must be a string of up to {characters} characters, or an integer of up to {digits} digits.",
        {"characters": MOST_ID_CHARACTERS, "digits": MOST_ID_DIGITS},
    )


def has_too_many_values(body: bytes) -> bool:
    """Judges JSON without parsing it, which takes a gigabyte for a body full of tiny lists."""
    unescaped = body.replace(b"\\\\", b"").replace(b'\\"', b"")
    outside_strings = b"".join(unescaped.split(b'"', 2 * _MOST_SYNTAX)[::2])
    return len(outside_strings.translate(None, b" \t\r\n")) > _MOST_SYNTAX


def _look_up(table: np.ndarray, text: str) -> np.ndarray:
    return table.take(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"), mode="clip")
