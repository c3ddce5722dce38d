"""Names of columns and classes, as people type them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from swarmtext.messages import translatable

INVISIBLE = "\ufeff\u200b\u200c\u200d\u200e\u200f\u2060"
_DROP_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))


def name_key(name: str) -> str:
    """Equal for names that differ only by spaces, letter case or character width."""
    return "".join(unicodedata.normalize("NFKC", name).translate(_DROP_INVISIBLE).casefold().split())


def shape(cell: str) -> str:
    """Equal for ids or dates of one kind, such as A3 and A41. A cell with no digit is its own shape."""
    return re.sub(r"\d+", "9", cell)


def find_name(names: Sequence[str], wanted: str) -> int | None:
    if wanted in names:
        return names.index(wanted)
    key = name_key(wanted)
    return next((position for position, name in enumerate(names) if name_key(name) == key), None)


def added_columns(input_columns: Iterable[str], new_names: Iterable[str]) -> list[str]:
    """Names for new columns that leave the input's own alone: `predicted`, or else `predicted_2`, and so on."""
    taken = set(map(name_key, input_columns))
    chosen = []
    for name in new_names:
        free, number = name, 1
        while name_key(free) in taken:
            number += 1
            free = f"{name}_{number}"
        taken.add(name_key(free))
        chosen.append(free)
    return chosen


def shorten(text: str, width: int = 60) -> str:
    """Users' text on one line of a message, without characters that would steer a terminal."""
    line = "".join(filter(str.isprintable, " ".join(text[: 10 * width].split())))
    return line if len(line) <= width else line[: width - 1] + "…"


def some(items: Sequence[str], most: int = 3) -> str:
    listed = "; ".join(shorten(item, 150) for item in items[:most])
    return (
        translatable("{listed}, and {count:,} more", listed=listed, count=len(items) - most) if items[most:] else listed
    )


def group_numbers(names: Iterable[str]) -> list[int]:
    """A number for each name. Blank ones are unrelated, so each has a number of its own."""
    numbers: dict[str | int, int] = {}
    return [numbers.setdefault(name_key(name) or place, len(numbers)) for place, name in enumerate(names)]
