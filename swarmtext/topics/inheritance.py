"""What a run takes over from the topics that it continues: their way of reading texts, and their baseline."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from swarmtext.errors import InputError
from swarmtext.text.documents import Documents
from swarmtext.text.fitting import Cleaning, fit_text
from swarmtext.text.ngrams import KeyedCounts, key_places, keys_of
from swarmtext.text.settings import TextSettings
from swarmtext.topics.algebra import one_hot
from swarmtext.topics.baseline import Baseline
from swarmtext.topics.model import Topics
from swarmtext.topics.sample import MOST_SAMPLED
from swarmtext.topics.settings import TopicSettings

_BEST_TERMS = 10
_TOO_RARE_TO_KEEP = 2  # documents that any term may have had
_AFRESH = "The earlier topics depend on how their texts were read, so drop the option, or cluster afresh."


def check_settings(earlier: Topics, settings: TopicSettings) -> None:
    """An option that is left out is the earlier run's. One that is given must agree with it."""
    text, analyzer, encoder = settings.text, earlier.analyzer, earlier.assigner.encoder
    spared = [entry for entry in text.analyzer.stop_words if entry.startswith("-")]
    differences = {
        "encoder": text.encoder and text.encoder.source != (encoder and encoder.source),
        "preset": settings.options["preset"] not in ("default", earlier.settings.get("preset")),
        "cleaning": not settings.options["clean"] and analyzer.strips_markup,
        "dictionary": not set(text.analyzer.dictionary) <= set(analyzer.dictionary),
        "list of words that are not to be ignored": not set(spared) <= set(analyzer.stop_words),
    }
    if different := next(filter(differences.get, differences), None):
        raise InputError(f"The {different} differs from the earlier run's. {_AFRESH}")
    if settings.k is not None and settings.k < len(earlier.keywords):
        raise InputError(
            f"k is {settings.k}, but the earlier run's {len(earlier.keywords)} topics are all kept. Leave k out, or "
            "merge topics by giving them one name."
        )


def reading_also(earlier: Topics, new: Documents, text: TextSettings) -> tuple[Topics, Cleaning]:
    """The same topics, which also ignore these stop words and the boilerplate of the new documents."""
    analyzer = earlier.analyzer
    analyzer = replace(analyzer, stop_words=list(dict.fromkeys([*analyzer.stop_words, *text.analyzer.stop_words])))
    cleaning = Cleaning(None, [])
    if len(new) and analyzer.strips_markup:
        learnt, cleaning = fit_text(new, TextSettings(replace(analyzer, boilerplate=[])))
        analyzer = replace(analyzer, boilerplate=sorted({*analyzer.boilerplate, *learnt.analyzer.boilerplate}))
    return replace(earlier, assigner=replace(earlier.assigner, analyzer=analyzer)), cleaning


def estimated_baseline(earlier: Topics, documents: KeyedCounts, labels: np.ndarray) -> Baseline:
    """For a model of format 1, which has none. The documents at hand show how a term is spread over the topics.

    A kept term's count follows from its inverse frequency. Any other set no topic apart, or it would have been kept,
    so it gets its rate in the median topic. That does not hold of the paper's selection.
    """
    assigner, k, size = earlier.assigner, len(earlier.keywords), min(earlier.documents, MOST_SAMPLED)
    now, sizes = Baseline.empty().with_sample(documents, labels, k), earlier.class_shares * size
    places, presence = key_places(now.keys, keys_of(assigner.terms)), now.presence(documents)
    spread, is_known = now.counts @ sparse.diags(sizes / np.maximum(now.documents, 1)), places >= 0
    frequency = at_hand = np.maximum(spread @ np.ones(k), 1e-9)
    if earlier.settings.get("preset") != "paper":
        # Only documents with one of their topic's best terms count, since those of a new subject lie in any topic.
        weights = assigner.weights[: len(places)]
        is_best = weights >= np.sort(weights, axis=0)[-_BEST_TERMS:][0]
        members = one_hot(labels, k) * (presence[:, places[is_known]] @ is_best[is_known].astype(np.float32) > 0)
        usual = size * np.median(presence.T @ members / np.maximum(members.sum(axis=0), 1), axis=1)
        frequency = np.minimum(at_hand, usual + _TOO_RARE_TO_KEEP)
    changes = frequency / at_hand
    changes[places[is_known]] = assigner.weighting.frequency(assigner.idf[is_known], size) / at_hand[places[is_known]]
    return replace(now, counts=sparse.csc_matrix(sparse.diags(changes) @ spread, dtype=np.float32), documents=sizes)
