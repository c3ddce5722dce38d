"""How texts are prepared, in both jobs: the options as given, and what they resolve to under each preset."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from swarmtext.errors import InputError
from swarmtext.text.documents import as_texts
from swarmtext.text.encoder import Encoder
from swarmtext.text.weighting import TfIdf
from swarmtext.text.words import Analyzer


@dataclass(kw_only=True, eq=False, repr=False)
class TextOptions:
    encoder: str | None = None
    dictionary: list[str] | None = None
    stop_words: list[str] | None = None
    clean: bool = True


@dataclass(frozen=True)
class TextSettings:
    analyzer: Analyzer = Analyzer()
    weighting: TfIdf = TfIdf()
    encoder: Encoder | None = None
    finds_boilerplate: bool = True
    words_only: bool = False  # a router has no other n-gram view
    most_terms: int | None = None  # of a router's view
    least_documents: int = 2  # that a topic model's term is found in


TEXT_PRESETS = {
    "default": TextSettings(),
    "paper": TextSettings(
        Analyzer(segmenter="jieba", stemmer="porter", stop_list="stopwordsiso", strips_markup=False),
        TfIdf(sublinear=False, smooth=False),
        finds_boilerplate=False,
        words_only=True,
        most_terms=5000,  # the fruit fly paper keeps its highest-weighted terms, but does not say how many
        least_documents=1,
    ),
}


def resolve_text(options: TextOptions, preset: str) -> TextSettings:
    settings, encoder = TEXT_PRESETS[preset], None
    if options.clean not in (True, False):
        raise InputError(f"clean must be True or False; got {options.clean!r}.")
    if not options.clean:
        settings = replace(settings, analyzer=replace(settings.analyzer, strips_markup=False), finds_boilerplate=False)
    if options.encoder:
        folder = Path(options.encoder)
        encoder = Encoder(str(folder.resolve() if folder.is_dir() else options.encoder))
    dictionary, stop_words = _word_list("dictionary", options.dictionary), _word_list("stop_words", options.stop_words)
    analyzer = replace(settings.analyzer, dictionary=dictionary, stop_words=stop_words)
    return replace(settings, analyzer=analyzer, encoder=encoder)


def _word_list(name: str, words: Any) -> list[str]:
    if isinstance(words, str):
        raise InputError(f"{name} must be a list of words, not the single string {words!r}.")
    return as_texts([] if words is None else sorted(words) if isinstance(words, set | frozenset) else words)
