"""From raw Chinese, English or mixed text to words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import compress, count
from operator import not_
from typing import Self

import numpy as np
import Stemmer

from swarmtext.backends.cpu.threads import even_blocks, in_threads
from swarmtext.text.markup import strip_markup
from swarmtext.text.passages import Boilerplate
from swarmtext.text.stop_words import HIRAGANA, STOP_LISTS, built_in_stop_words

SEGMENTERS = ("rjieba", "jieba")
STEMMERS = ("snowball", "porter")
HAN_RANGES = ((0x3400, 0x9FFF), (0x20000, 0x323AF))
_HAN_CLASS = "".join(f"{chr(first)}-{chr(last)}" for first, last in HAN_RANGES)
HAN = re.compile(f"[{_HAN_CLASS}]")
_RUN = re.compile(r"[^\W_]+")
_END, _GAP, _WHOLE = _MARKS = "\n", " ", "|"  # of a text, between two runs, and for a run that is not to be cut
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30fe"
# The blocks that hold combining marks, but for emoji's variation selectors.
_MARKED_RANGES = (0x300, 0x1DFF), (0x2CEF, 0x2DFF), (0x3099, 0x309A), (0xA66F, 0xABFF), (0x10A00, 0x11FFF)
_MARKED_CLASS = "".join(f"{chr(first)}-{chr(last)}" for first, last in _MARKED_RANGES)
_OTHER_SCRIPT = re.compile(f"[{_KATAKANA}{_MARKED_CLASS}]")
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
    text = tidy(text).casefold()
    return _simplifier()(text) if HAN.search(text) else text


def tidy(text: str) -> str:
    """The part of `fold` that leaves a word's spelling alone."""
    # With these replaced, most Chinese text is already in NFKC, which is ten times quicker to check than to apply.
    for wide, narrow in _WIDE_MARKS.items():
        text = text.replace(wide, narrow)
    return " ".join(_DROPPED.sub("", unicodedata.normalize("NFKC", text)).split())


@cache
def _run_in_any_script() -> re.Pattern[str]:
    """To `re` a combining mark is no letter. Katakana is set apart, or the Chinese segmenter would spell it out."""
    characters = (chr(code) for first, last in _MARKED_RANGES for code in range(first, last + 1))
    marks = "".join(character for character in characters if unicodedata.category(character)[0] == "M")
    letter = rf"[^\W_{_KATAKANA}]"
    # `re` tries the marks past U+FFFF one by one, so the few ranges are looked at first.
    return re.compile(f"[{_KATAKANA}]+|{letter}+(?:(?=[{_MARKED_CLASS}])[{marks}]+{letter}*)*")


def stem(words: Sequence[str], stemmer: str = STEMMERS[0]) -> list[str]:
    if stemmer == "porter":
        from nltk.stem.porter import PorterStemmer

        return list(map(PorterStemmer().stem, words))
    return Stemmer.Stemmer("english", 0).stemWords(words)  # a stemmer must not be shared between threads


@cache
def _segmenter(name: str, dictionary: tuple[str, ...]) -> Callable[[str], list[str]]:
    if name == "jieba":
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
    return segmenter.lcut if name == "jieba" else segmenter.cut


@dataclass(frozen=True)
class Tokens:
    """Documents as word ids: document i is `ids[offsets[i]:offsets[i + 1]]`, and an id indexes `words`."""

    cleaned: Sequence[str]  # as typed, less markup and boilerplate
    texts: Sequence[str]  # the same, unless the user's stop words had to be taken out
    normalized: list[str]
    words: list[str]
    ids: np.ndarray
    offsets: np.ndarray
    analyzer: "Analyzer"

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        lengths = np.diff(self.offsets)[rows]
        offsets = np.concatenate([[0], np.cumsum(lengths)])
        ids = self.ids[np.repeat(self.offsets[rows] - offsets[:-1], lengths) + np.arange(offsets[-1])]
        cleaned, texts, normalized = (
            [each[row] for row in rows] for each in (self.cleaned, self.texts, self.normalized)
        )
        return replace(self, cleaned=cleaned, texts=texts, normalized=normalized, ids=ids, offsets=offsets)

    @cached_property
    def stems(self) -> list[str]:
        """The stem of each distinct word."""
        return stem(self.words, self.analyzer.stemmer)

    @cached_property
    def is_content(self) -> np.ndarray:
        """For each distinct word, whether it is neither a stop word, a number nor a lone letter."""
        stop_words = self.analyzer.built_in_stop_words  # the user's own are already gone
        return np.array(
            [not (w in stop_words or w.isdigit() or (len(w) == 1 and w.isascii())) for w in self.words], bool
        )

    @property
    def rows(self) -> np.ndarray:
        """The document of each entry of `ids`."""
        return np.repeat(np.arange(len(self.texts), dtype=np.int32), np.diff(self.offsets))


@dataclass(frozen=True)
class Analyzer:
    """Splits texts into words.

    `dictionary` adds Chinese words. `stop_words` are words or phrases to remove from every text; an entry with a
    leading minus, such as "-not", takes that word off the built-in list instead.

    Models store these fields. A change to how texts are prepared is a new field, so that older models keep theirs.
    """

    dictionary: list[str] = field(default_factory=list, hash=False)
    stop_words: list[str] = field(default_factory=list, hash=False)
    segmenter: str = SEGMENTERS[0]
    stemmer: str = STEMMERS[0]
    stop_list: str = STOP_LISTS[0]
    any_script: bool = True  # words keep their combining marks, and are shown as they were written
    strips_markup: bool = True
    # These two are learnt from a corpus, by `fit_text`.
    boilerplate: list[int] = field(default_factory=list, hash=False)  # the keys of its shingles
    function_words: list[str] = field(default_factory=list, hash=False)  # of other languages

    @cached_property
    def built_in_stop_words(self) -> frozenset[str]:
        spared = {entry[1:] for entry in map(fold, self.stop_words) if entry.startswith("-")}
        hiragana = HIRAGANA if self.any_script else ()
        return built_in_stop_words(self.stop_list).union(self.function_words, hiragana) - spared

    @cached_property
    def _boilerplate(self) -> Boilerplate:
        return Boilerplate(self.boilerplate)

    def _run(self, text: str) -> re.Pattern[str]:
        """Matches a run of letters in `text`, by the quickest pattern that will do."""
        return _run_in_any_script() if self.any_script and not text.isascii() and _OTHER_SCRIPT.search(text) else _RUN

    @cached_property
    def _entries(self) -> list[list[str]]:
        """The user's stop words, each as its runs of letters."""
        entries = sorted(set(map(fold, self.stop_words)))
        return [self._run(entry).findall(entry) for entry in entries if not entry.startswith("-")]

    @cached_property
    def _unwanted(self) -> set[str]:
        return {runs[0] for runs in self._entries if len(runs) == 1}

    @cached_property
    def _phrases(self) -> re.Pattern[str] | None:
        phrases = sorted((r"[\W_]*".join(runs) for runs in self._entries if len(runs) > 1), key=len, reverse=True)
        letter = f"[^\\W_{_HAN_CLASS}]"
        return re.compile(f"(?<!{letter})(?:{'|'.join(phrases)})(?!{letter})") if phrases else None

    @cached_property
    def _added(self) -> tuple[str, ...]:
        # An unwanted name can only be removed if the segmenter keeps it in one piece.
        names = {word for word in self._unwanted if len(word) > 1 and HAN.search(word)}
        return tuple(sorted((set(map(fold, self.dictionary)) | names) - {""}))

    def clean(self, texts: Sequence[str]) -> Sequence[str]:
        """The texts without their markup and boilerplate. None is left empty."""
        if self.strips_markup:
            texts = list(map(strip_markup, texts))
        return self._boilerplate.remove(texts) if self.boilerplate else texts

    def normalize(self, text: str) -> str:
        """The folded text without the user's stop words."""
        text = fold(text)
        if self._phrases:
            text = self._phrases.sub(" ", text)
        if self._unwanted:
            runs = self._run(text)
            text = runs.sub(lambda run: "".join(" " if w in self._unwanted else w for w in self._cut(run[0])), text)
        return text

    def tokens(self, text: str) -> list[str]:
        tokens = self.tokenize([text])
        return [tokens.words[word] for word in tokens.ids]

    def tokenize(self, texts: Sequence[str]) -> Tokens:
        texts = self.clean(texts)
        normalized = [self.normalize(text) for text in texts]
        blocks = [normalized[rows] for rows in even_blocks(lengths_of(normalized), _CHARACTERS_A_BLOCK)]
        if len(blocks) > 1 and any(map(HAN.search, normalized)):
            _segmenter(self.segmenter, self._added)  # or each thread would load a dictionary of its own
        index, ids, lengths = _Numbering(), [], [np.zeros(1, np.int64)]
        for words, block_ids, block_lengths in in_threads(self._split, blocks):
            ids.append(index.of(words)[block_ids])
            lengths.append(block_lengths)
        shown = normalized if self._unwanted or self._phrases else texts
        offsets = np.concatenate(lengths).cumsum()
        return Tokens(texts, shown, normalized, list(index), np.concatenate(ids), offsets, self)

    def _split(self, texts: list[str]) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The distinct words of normalised texts, every word as a place among those, and each text's number of words.

        One call cuts all the runs that hold Chinese, since the segmenter lets other threads work while it does.
        """
        joined, index = _END.join([*texts, ""]), _Numbering()
        end, _, whole = index.of(_MARKS)
        runs = re.findall(f"{self._run(joined).pattern}|{_END}", joined)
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
        return _segmenter(self.segmenter, self._added)(text) if HAN.search(text) else [text]


class _Numbering(defaultdict[str, int]):
    """Numbers words in the order that they first come."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, words: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self.__getitem__, words), np.int32)


def lengths_of(texts: Sequence[str]) -> np.ndarray:
    return np.fromiter(map(len, texts), np.int64, len(texts))
