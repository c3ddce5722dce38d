"""Notices labels that are a `cluster` run's topics, and checks that their names.csv is from the same run."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from swarmtext.backends import choose_backend
from swarmtext.errors import InputError
from swarmtext.files.columns import topic_answers
from swarmtext.files.corpus import Corpus, Input
from swarmtext.files.labels import label_key
from swarmtext.files.lists import read_topic_list
from swarmtext.files.model_file import MODEL_NAME
from swarmtext.files.names import find_name, name_key
from swarmtext.jobs.models import load_model
from swarmtext.jobs.reading import documents_of
from swarmtext.jobs.topic_names import Listed, listed_sizes, listed_words, mismatch_with_run, run_in
from swarmtext.text.documents import Texts
from swarmtext.text.words import fold

_MOVED_SHARE = 0.2  # of the rows, that a person may have given another topic
_SAMPLE_ROWS = 2000
_ROWS_A_TOPIC, _FEWEST_ROWS, _OPENING = 300, 5, 2000
_FAR_COMMONER, _CHANCE_HITS = 3, 3  # a catch-all topic's own words can be somewhat commoner in another


def topic_numbers(corpus: Corpus, names: Path | None) -> list[str]:
    """For each record, the number of the topic that is its label, or "". Refuses a names.csv of another run."""
    listed = read_topic_list(names) if names else {}
    numbers: list[str] = []
    for given in corpus.inputs:
        first, named = len(numbers), _topic_columns(given)
        numbers += [""] * len(given.row_numbers)
        # The first input's column may have been renamed, but then a list of topics still gives it away.
        if not (named or (given.label_columns and listed and not first)):
            continue
        column = named.get("cluster", given.label_columns[-1])
        keys = enumerate(map(label_key, corpus.column(column)[first : len(numbers)]), first)
        topics = {row: key for row, key in keys if key.isdecimal()}
        numbers[first:] = (topics.get(row, "") for row in range(first, len(numbers)))
        if given.outranking:
            own = corpus.column(given.outranking)[first:]
            numbers[first:] = ("" if label_key(label) else at for at, label in zip(numbers[first:], own, strict=False))
        if first and given.outranking:  # a few chosen rows, whose sizes say nothing of the run
            continue
        if names and listed and topics and (reason := _mismatch(listed, names, given.path, corpus, topics, named)):
            raise InputError(
                f"{names} is from another run than {given.name}: {reason}. Each run numbers its topics "
                "afresh, so fill in the names.csv that was written with these topics, and leave it in its folder."
            )
    return numbers


def _topic_columns(given: Input) -> dict[str, str]:
    """If the labels are topics, by number or by name: the columns that came with them, by their usual names."""
    answers, labels = topic_answers(given.columns), [given.columns.index(name) for name in given.label_columns]
    numbers = [answers[at] for at in labels if at in answers][-1:]
    beside = [given.columns[at] for at, first in answers.items() if first in numbers]
    return {name_key(name).partition("_")[0]: name for name in beside}


def _mismatch(
    listed: Listed, names: Path, path: Path, corpus: Corpus, topics: dict[int, str], added: dict[str, str]
) -> str | None:
    """The reason why not, by the best evidence there is. `topics` has the number of each record read from `path`."""
    reasons, beside = corpus.column(added["review"]) if "review" in added else None, run_in(path.parent)
    sizes = Counter(number for row, number in topics.items() if not (reasons and reasons[row]))
    if path.name == "clusters.csv" and sizes == Counter({number: topic["size"] for number, topic in beside.items()}):
        return mismatch_with_run(listed, beside)
    for folder in (names.parent, path.parent):
        if (run := run_in(folder)) and not mismatch_with_run(listed, run) and (folder / MODEL_NAME).is_file():
            return _against_model(load_model(folder), corpus, topics)
    is_predicted = "review" in added and "incident" not in added  # new rows, whose sizes say nothing
    return _against_keywords(listed, corpus, topics) or (None if is_predicted else _against_sizes(listed, sizes))


def _against_model(model: Any, corpus: Corpus, topics: dict[int, str]) -> str | None:
    rows = list(topics)[:: 1 + len(topics) // _SAMPLE_ROWS]
    data = documents_of(corpus, rows)
    if model.text_columns and all(find_name(corpus.columns, name) is not None for name in model.text_columns):
        data = Texts(corpus.joined(model.text_columns)).take(rows)
    found = zip(rows, model.assign(data, choose_backend("cpu")).cluster.tolist(), strict=True)
    moved = [str(cluster) != topics[row] for row, cluster in found if cluster >= 0]
    if sum(moved) > _MOVED_SHARE * len(moved):
        return f"its run gives {sum(moved) / len(moved):.0%} of these rows another number"
    return None


def _against_sizes(listed: Listed, sizes: Counter[str]) -> str | None:
    """A whole topic may have been deleted from either file. Two runs' sizes are often alike, so these must be close."""
    shared = {number: size for number, size in listed_sizes(listed).items() if sizes[number]}
    gaps = {number: abs(size - sizes[number]) for number, size in shared.items()}
    if sum(gaps.values()) > _MOVED_SHARE / 2 * sum(shared.values()):
        number = max(gaps, key=gaps.__getitem__)
        return f"topic {number} has {sizes[number]:,} documents, not {shared[number]:,}"
    return None


def _against_keywords(listed: Listed, corpus: Corpus, topics: dict[int, str]) -> str | None:
    """A topic's keywords must not be far commoner under another number."""
    samples: dict[str, list[str]] = defaultdict(list)
    for row, number in topics.items():
        if corpus.texts[row] and len(samples[number]) < _ROWS_A_TOPIC:
            samples[number].append(fold(corpus.texts[row][:_OPENING]))
    joined = {number: " ".join(sample) for number, sample in samples.items() if len(sample) >= _FEWEST_ROWS}
    for number, topic in listed.items():
        if number in joined and (words := listed_words(topic)):
            hits = {other: sum(map(text.count, words)) for other, text in joined.items()}
            rates = {other: (hits[other] - _CHANCE_HITS) / len(text) for other, text in joined.items()}
            other = max(rates, key=rates.__getitem__)
            if rates[other] > _FAR_COMMONER * (hits[number] + _CHANCE_HITS) / len(joined[number]):
                return f"the keywords of its topic {number} describe the rows numbered {other}"
    return None
