"""What a job is asked to read, and where its results go. The command line imports this, so it stays light."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from swarmtext.remote.connection import Workers

Progress = Callable[[str, int, int], None]  # stage, steps done, steps in all (0 where that is not known)


@dataclass(frozen=True)
class Source:
    paths: Sequence[Path]
    text: Sequence[str] = ()
    label: str | None = None
    label_map: Path | None = None
    sheet: str | None = None
    encoding: str | None = None
    date: str | None = None
    date_format: str | None = None

    @property
    def files(self) -> list[Path | None]:
        return [*self.paths, self.label_map]


@dataclass(frozen=True)
class WordLists:
    dictionary: Path | None = None
    stop_words: Path | None = None

    @property
    def files(self) -> list[Path | None]:
        return [self.dictionary, self.stop_words]


@dataclass(frozen=True)
class Destination:
    folder: Path
    force: bool = False
    resume: bool = False
    time_limit: float | None = None  # seconds
    progress: Progress | None = None
    workers: "Workers | None" = None
