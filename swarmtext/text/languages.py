"""Finds the function words of a corpus's languages other than English and Chinese."""

import re
from collections.abc import Sequence

import numpy as np
import stopwordsiso
from scipy import sparse

from swarmtext.text.words import HAN, Analyzer

_FEWEST_WORDS, _LEAST_WORD_SHARE = 3, 0.15  # of a text's distinct words, that one language's list must hold
_FEWEST_TEXTS, _LEAST_TEXT_SHARE = 3, 0.01
_GLANCE_TEXTS, _GLANCE_CHARACTERS = 600, 300
_MOST_TEXTS, _MOST_CHARACTERS = 2000, 1000
_KANA = re.compile("[\u3041-\u30ff]")


def function_words(texts: Sequence[str], analyzer: Analyzer) -> list[str]:
    """A word that the corpus's English texts use too, such as "die" or "war" beside German, is not among them."""
    openings = [text[:_GLANCE_CHARACTERS] for text in texts[:_GLANCE_TEXTS]]
    # Most corpora have no other language, which a glance shows.
    if not _function_words(openings, analyzer):
        return []
    return _function_words([text[:_MOST_CHARACTERS] for text in texts[:_MOST_TEXTS]], analyzer)


def _function_words(texts: Sequence[str], analyzer: Analyzer) -> list[str]:
    least = max(_FEWEST_TEXTS, _LEAST_TEXT_SHARE * len(texts))
    texts = [text for text in texts if text.isascii() or not HAN.search(text) or _KANA.search(text)]
    if len(texts) < least:
        return []
    tokens = analyzer.tokenize(texts)
    words, shape = tokens.words, (len(texts), len(tokens.words))
    present = sparse.csr_matrix((np.ones(len(tokens.ids), bool), (tokens.rows, tokens.ids)), shape).astype(np.int32)
    is_english = np.array([len(word) > 1 and word in analyzer.built_in_stop_words for word in words], bool)
    column = {word: at for at, word in enumerate(words) if not (is_english[at] or word.isdigit() or _is_initial(word))}
    languages = sorted(stopwordsiso.langs() - {"en", "zh"})
    lists = np.zeros((len(words), len(languages)), bool)
    for at, language in enumerate(languages):
        lists[[column[word] for word in column.keys() & map(str.casefold, stopwordsiso.stopwords(language))], at] = True

    # Each text votes for the list that holds most of its words.
    hits, english = present @ lists, present @ is_english
    best, most = hits.argmax(axis=1), hits.max(axis=1)
    is_foreign = (most >= np.maximum(_FEWEST_WORDS, _LEAST_WORD_SHARE * present.getnnz(axis=1))) & (most > english)
    spoken = np.bincount(best[is_foreign], minlength=len(languages)) >= least
    # An English text with several words of a list quotes that language, and so says nothing of English.
    held = hits[:, spoken].max(axis=1, initial=0)
    in_english, alone = present.T @ ((held < _FEWEST_WORDS) & (english > 2 * held)), present.T @ (held == 1)
    in_foreign = present.T @ (is_foreign & spoken[best])
    is_shared = (in_english > np.minimum(1, in_foreign // 10)) | (alone > 2 * in_foreign)
    is_shared &= np.array([word.isascii() for word in words], bool)
    return sorted(words[at] for at in np.flatnonzero(lists[:, spoken].any(axis=1) & (in_foreign > 0) & ~is_shared))


def _is_initial(word: str) -> bool:
    return len(word) == 1 and word.isascii()
