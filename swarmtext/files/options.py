"""How an input is read. The command line imports this, so it stays light."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from swarmtext.files.label_scheme import LabelScheme
from swarmtext.files.names import name_key


@dataclass(frozen=True)
class ReadOptions:
    text: Sequence[str] = ()  # columns to join; without them `usual_text`, or else the column named text
    label: Sequence[str] = ()  # likewise; several columns are levels, broadest first
    label_map: Mapping[str, str] | str | Path | None = None
    sheet: str | None = None
    encoding: str | None = None
    labels: Literal["required", "optional", "ignored"] = "optional"
    usual_text: Sequence[str] = ()  # these four come from a model
    usual_label: Sequence[str] = ()
    classes: Iterable[str] = ()  # labels take these spellings
    scheme: LabelScheme | None = None  # without it, the first input shows whether labels are lists
    typed: bool = False  # cells carry their types, for a result that can hold them
    streamed: bool = False  # it is never held whole, so it may have any size
    partly_labelled: bool = False  # an input may lack the label column, and a column `label` outranks topics
    is_later: bool = False  # a file of corrections, which may not be laid out as the first input is

    @property
    def label_file(self) -> Path | None:
        return Path(self.label_map) if isinstance(self.label_map, str | Path) else None

    @property
    def label_names(self) -> list[str]:
        return [*self.label, *self.usual_label]

    @property
    def wanted(self) -> set[str]:
        """The column names that tell a header from a title, and one sheet from another."""
        return set(map(name_key, (*(self.text or self.usual_text), *self.label_names, "text", "label")))

    def fits(self, header: Sequence[str]) -> bool:
        """Whether it has the required columns."""
        names, text = set(map(name_key, header)), self.text or self.usual_text
        has_text = "text" in names or (bool(text) and names.issuperset(map(name_key, text)))
        has_label = not names.isdisjoint(map(name_key, (*self.label_names, "label")))
        return has_text and (has_label or self.labels != "required")
