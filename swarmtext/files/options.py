"""What the caller of a reader is looking for, which is what tells a header from a title and one sheet from another."""

from collections.abc import Sequence
from dataclasses import dataclass

from swarmtext.files.names import name_key


@dataclass
class Request:
    text_names: Sequence[str] = ()
    label_names: Sequence[str] = ()
    sheet: str | None = None
    encoding: str | None = None
    whole: bool = True  # whether all of it will be held in memory
    typed: bool = False  # whether cells carry their types, for a result that can hold them
    needs_label: bool = False
    is_later: bool = False  # a file of corrections, which may not be laid out as the first input is

    @property
    def wanted(self) -> set[str]:
        return set(map(name_key, (*self.text_names, *self.label_names, "text", "label")))

    def fits(self, header: Sequence[str]) -> bool:
        """Whether it has the columns that cannot be done without."""
        names = set(map(name_key, header))
        has_text = "text" in names or (bool(self.text_names) and names.issuperset(map(name_key, self.text_names)))
        return has_text and not (self.needs_label and names.isdisjoint(map(name_key, (*self.label_names, "label"))))
