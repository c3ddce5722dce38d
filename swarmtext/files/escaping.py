"""Keeps users' text as text in a spreadsheet and on a terminal."""

import re

# A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe comes first.
# Apostrophes already there count too, so that removing one always gives the original back.
LIKE_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
HARMLESS = re.compile(r"[+-](?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?|-+")  # a signed number, or a dash for "none"


def escape_formula(cell: str) -> str:
    return f"'{cell}" if LIKE_FORMULA.match(cell) and not HARMLESS.fullmatch(cell.lstrip("'")) else cell


def unescape_formula(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and escape_formula(cell[1:]) == cell else cell


# Control codes move the cursor or set the clipboard, and the overrides of direction disguise a line.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_controls(text: str) -> str:
    """Lines and tabs stay. Any other code that would steer a terminal is spelt out, as in \\x1b."""
    return _STEERING.sub(lambda code: ascii(code[0])[1:-1], text.replace("\r\n", "\n"))


def escape_line(text: str) -> str:
    return escape_controls(re.sub(r"[\t\r\n]", " ", text))
