"""From raw Chinese, English or mixed text to words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress, count
from operator import not_
from typing import Any

import numpy as np
import Stemmer

from swarmtext.backends.cpu.threads import even_blocks, in_threads
from swarmtext.text.stop_words import built_in_stop_words

HAN_RANGES = ((0x3400, 0x9FFF), (0x20000, 0x323AF))
_HAN_CLASS = "".join(f"{chr(first)}-{chr(last)}" for first, last in HAN_RANGES)
HAN = re.compile(f"[{_HAN_CLASS}]")
_RUN = re.compile(r"[^\W_]+")
_END, _GAP, _WHOLE = _MARKS = "\n", " ", "|"  # of a text, between two runs, and for a run that is not to be cut
_RUN_OR_END = re.compile(f"{_RUN.pattern}|{_END}")
_CHARACTERS_A_BLOCK = 2**18
_WIDE_MARKS = {mark: unicodedata.normalize("NFKC", mark) for mark in "，：；！？（）～…\u3000\u00a0"}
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
    # With these replaced, most Chinese text is normal already, which is ten times quicker to see than to bring about.
    for wide, narrow in _WIDE_MARKS.items():
        text = text.replace(wide, narrow)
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
            text = _RUN.sub(lambda run: "".join(" " if w in self._unwanted else w for w in self._cut(run[0])), text)
        return text

    def tokens(self, text: str) -> list[str]:
        tokens = self.tokenize([text])
        return [tokens.words[word] for word in tokens.ids]

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        normalized = [self.normalize(text) for text in texts]
        blocks = [normalized[rows] for rows in even_blocks(lengths_of(normalized), _CHARACTERS_A_BLOCK)]
        if len(blocks) > 1 and any(map(HAN.search, normalized)):
            _cutter(self._added, self.paper)  # or each thread would load a dictionary of its own
        index, ids, lengths = _Numbering(), [], [np.zeros(1, np.int64)]
        for words, block_ids, block_lengths in in_threads(self._split, blocks):
            ids.append(index.of(words)[block_ids])
            lengths.append(block_lengths)
        stop_words = built_in_stop_words(self.paper) - self._spared
        shown = normalized if self._unwanted or self._phrases else texts
        return Tokens(shown, normalized, list(index), np.concatenate(ids), np.concatenate(lengths).cumsum(), stop_words)

    def _split(self, texts: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The distinct words of normalised texts, every word as a place among those, and each text's number of words.

        One call cuts all the runs that hold Chinese, since the segmenter lets other threads work while it does.
        """
        joined, index = _END.join([*texts, ""]), _Numbering()
        end, _, whole = index.of(_MARKS)
        runs = _RUN_OR_END.findall(joined)
        if joined.isascii() or not HAN.search(joined):
            ids = index.of(runs)
        else:
            chinese = list(map(bool, map(HAN.search, runs)))
            ids = index.of(
                self._cut(_GAP.join([run if han else _WHOLE for run, han in zip(runs, chinese, strict=True)]))
            )
            ids[ids == whole] = index.of(compress(runs, map(not_, chinese)))
        is_word = ids >= len(_MARKS)
        lengths = np.diff(is_word.cumsum()[ids == end], prepend=0)
        return list(index)[len(_MARKS) :], ids[is_word] - len(_MARKS), lengths

    def _cut(self, text: str) -> list[str]:
        return _cutter(self._added, self.paper)(text) if HAN.search(text) else [text]


class _Numbering(defaultdict[str, int]):
    """Numbers words in the order that they first come."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, words: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, words), np.int32)


def lengths_of(texts: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, texts), np.int64, len(texts))
