"""What a row's label is: one class, a set of classes, or a path through levels. Each is written as one string."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import accumulate

SET_JOINER, LEVEL_JOINER = "; ", " > "


@dataclass(frozen=True)
class LabelScheme:
    several: bool = False
    levels: tuple[str, ...] = ()  # their names, broadest first

    def join(self, parts: Iterable[str]) -> str:
        """A set's classes are sorted, so that equal sets are equal strings."""
        return SET_JOINER.join(sorted(set(parts))) if self.several else LEVEL_JOINER.join(parts)

    def split(self, label: str) -> list[str]:
        if not (self.several or self.levels):
            return [label]
        return label.split(SET_JOINER if self.several else LEVEL_JOINER) if label else []

    def classes(self, label: str) -> list[str]:
        """All that a row with this label belongs to. For a path, that is each of its beginnings."""
        parts = self.split(label)
        return list(accumulate(parts, lambda *pair: self.join(pair))) if self.levels else parts


ONE_CLASS = LabelScheme()
