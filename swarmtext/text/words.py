"""From raw Chinese, English or mixed text to words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import count
from typing import Any

import numpy as np
import Stemmer

from swarmtext.text.stop_words import built_in_stop_words

HAN_RANGES = ((0x3400, 0x9FFF), (0x20000, 0x323AF))
_HAN_CLASS = "".join(f"{chr(first)}-{chr(last)}" for first, last in HAN_RANGES)
HAN = re.compile(f"[{_HAN_CLASS}]")
_RUN = re.compile(r"[^\W_]+")
# Apostrophes go, so that "can't" and "cant" are one word. So do invisible marks and unpaired surrogates.
_DROPPED = re.compile("['\u2018\u2019\x00\u00ad\u200b-\u200f\u2060\ufeff\ud800-\udfff]")


@cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def fold(text: str) -> str:
    """One spelling for texts that differ in case, width, spacing, or traditional against simplified characters."""
    if text.isascii():
        return " ".join(text.lower().replace("'", "").replace("\x00", "").split())
    text = " ".join(_DROPPED.sub("", unicodedata.normalize("NFKC", text)).casefold().split())
    return _simplifier()(text) if HAN.search(text) else text


def stem(words: Sequence[str]) -> list[str]:
    return Stemmer.Stemmer("english", 0).stemWords(words)  # a stemmer must not be shared between threads


@cache
def _cutter(dictionary: tuple[str, ...], paper: bool) -> Callable[[str], list[str]]:
    if paper:
        import jieba

        jieba.setLogLevel("WARNING")
        segmenter = jieba.Tokenizer()
    else:
        import rjieba

        if not dictionary:
            return rjieba.cut
        segmenter = rjieba.Jieba()
    for word in dictionary:
        segmenter.add_word(word, segmenter.suggest_freq(word), "n")
    return segmenter.lcut if paper else segmenter.cut


@dataclass
class Tokens:
    """Documents as word ids: document i is `ids[offsets[i]:offsets[i + 1]]`, and an id indexes `words`."""

    texts: Sequence[str]  # as typed, unless the user's stop words had to be taken out
    normalized: list[str]
    words: list[str]
    ids: np.ndarray
    offsets: np.ndarray
    stop_words: frozenset[str]  # built in; the user's own are already gone

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def stems(self) -> list[str]:
        """The stem of each distinct word."""
        return stem(self.words)

    @cached_property
    def is_content(self) -> np.ndarray:
        """For each distinct word, whether it is neither a stop word, a number nor a lone letter."""
        return np.array(
            [not (w in self.stop_words or w.isdigit() or (len(w) == 1 and w.isascii())) for w in self.words], bool
        )

    @property
    def rows(self) -> np.ndarray:
        """The document of each entry of `ids`."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.offsets))


class Analyzer:
    """Splits texts into words.

    `dictionary` adds Chinese words. `stop_words` are words or phrases to remove from every text; an entry with a
    leading minus, such as "-not", takes that word off the built-in list instead.
    """

    def __init__(self, dictionary: Iterable[str] = (), stop_words: Iterable[str] = (), paper: bool = False) -> None:
        self.dictionary = list(dictionary)
        self.stop_words = list(stop_words)
        self.paper = paper
        entries = {fold(entry) for entry in self.stop_words}
        self._spared = {entry[1:] for entry in entries if entry.startswith("-")}
        unwanted = [_RUN.findall(entry) for entry in sorted(entries) if not entry.startswith("-")]
        self._unwanted = {runs[0] for runs in unwanted if len(runs) == 1}
        phrases = sorted((r"[\W_]*".join(runs) for runs in unwanted if len(runs) > 1), key=len, reverse=True)
        letter = f"[^\\W_{_HAN_CLASS}]"
        self._phrases = re.compile(f"(?<!{letter})(?:{'|'.join(phrases)})(?!{letter})") if phrases else None
        # An unwanted name can only be removed if the segmenter keeps it in one piece.
        names = {word for word in self._unwanted if len(word) > 1 and HAN.search(word)}
        self._added = tuple(sorted(({fold(word) for word in self.dictionary} | names) - {""}))

    def state(self) -> dict[str, Any]:
        return {"dictionary": self.dictionary, "stop_words": self.stop_words, "paper": self.paper}

    def normalize(self, text: str) -> str:
        """The folded text without the user's stop words."""
        text = fold(text)
        if self._phrases:
            text = self._phrases.sub(" ", text)
        if self._unwanted:
            text = _RUN.sub(lambda run: "".join(" " if w in self._unwanted else w for w in self._split(run[0])), text)
        return text

    def tokens(self, text: str) -> list[str]:
        return self._split(self.normalize(text))

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        normalized = [self.normalize(text) for text in texts]
        index: dict[str, int] = defaultdict(count().__next__)
        lengths = [0]

        def all_words() -> Iterator[str]:
            for text in normalized:
                words = self._split(text)
                lengths.append(len(words))
                yield from words

        ids = np.fromiter(map(index.__getitem__, all_words()), np.int32)
        stop_words = built_in_stop_words(self.paper) - self._spared
        shown = normalized if self._unwanted or self._phrases else texts
        return Tokens(shown, normalized, list(index), ids, np.cumsum(lengths), stop_words)

    def _split(self, text: str) -> list[str]:
        runs = _RUN.findall(text)
        if text.isascii() or not HAN.search(text):
            return runs
        cut = _cutter(self._added, self.paper)
        return [word for run in runs for word in (cut(run) if HAN.search(run) else (run,))]
