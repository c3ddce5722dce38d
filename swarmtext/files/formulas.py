"""A spreadsheet runs a CSV cell that starts like a formula. An apostrophe before it keeps it text."""

import re

# Apostrophes already there count too, so that removing one always gives the original back.
_LIKE_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_HARMLESS = re.compile(r"[+-](?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][+-]?\d+)?|-+")  # a signed number, or a dash for "none"


def protect(cell: str) -> str:
    return f"'{cell}" if _LIKE_FORMULA.match(cell) and not _HARMLESS.fullmatch(cell.lstrip("'")) else cell


def unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and protect(cell[1:]) == cell else cell
