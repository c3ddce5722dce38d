"""The inputs of `train`, `suggest` and `label`: which rows have a person's label, only a topic, or neither."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from swarmtext.errors import InputError
from swarmtext.files.corpus import Corpus, read_inputs
from swarmtext.files.labels import label_key
from swarmtext.files.names import find_name, some
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.corrections import merge_inputs
from swarmtext.jobs.reading import labelled_rows, labels_of
from swarmtext.jobs.topic_labels import topic_numbers
from swarmtext.messages import translatable

_ENOUGH = 45  # labels from people. From about here they give a better router alone than named topics do.
_LEAST_CONFIRMED = 0.25  # of the labels that replace a guess; any fewer, and only mistakes were written down


@dataclass(frozen=True)
class LabelledInput:
    """`corpus.labels` has each record's latest label. A record that only repeats an earlier one is in no list."""

    corpus: Corpus
    by_person: list[int]  # in the order in which their labels were given
    by_topic: list[int]
    unlabelled: list[int]
    repeats: dict[int, int]  # the earlier record that a later one is
    replaced: dict[int, str]  # the topic or the router's answer that a person's label took the place of

    def for_training(self) -> tuple[list[int], list[int], list[str]]:
        """The records to train and score on, those that may get a guessed class, and notes."""
        if not (self.by_person or self.by_topic):
            raise InputError("No row has both a text and a label, so there is nothing to train on.")
        if not (self.by_topic and self._outranks_topics()):
            return sorted(self.by_person + self.by_topic), self.unlabelled, []
        notes = [
            translatable(
                "The topics of {count:,} rows were only a first guess, and give way to people's labels.",
                count=len(self.by_topic),
            )
        ]
        names = set(labels_of(self.corpus, self.by_topic)) - set(labels_of(self.corpus, self.by_person))
        if lost := sorted(name for name in names if not name.isdecimal()):
            notes.append(
                translatable(
                    "No person's label has these topics' names, so the router lacks them: {names}.",
                    names=some(lost, 10),
                )
            )
        return sorted(self.by_person), sorted(self.by_topic + self.unlabelled), notes

    def _outranks_topics(self) -> bool:
        """Whether people's labels could make a router alone. Corrections of a few topics, or of mistakes, could not."""
        own, topics = labels_of(self.corpus, self.by_person), Counter(labels_of(self.corpus, self.by_topic))
        if len(own) < _ENOUGH or len(set(own)) < 2:
            return False
        if 2 * len(self.replaced) < len(own):
            return True
        before = list(self.replaced.values())
        confirmed = sum(
            map(str.__eq__, map(label_key, before), map(label_key, labels_of(self.corpus, [*self.replaced])))
        )
        has_new_names = topics.keys().isdisjoint(own)
        covers = 2 * sum(topics[name] for name in {*before, *own}) >= topics.total()
        return covers and (has_new_names or confirmed >= _LEAST_CONFIRMED * len(before))


def read_labelled(paths: Sequence[Path], reading: ReadOptions) -> LabelledInput:
    corpus = read_inputs(paths, replace(reading, partly_labelled=True))
    first = corpus.labels = corpus.labels or [""] * len(corpus)
    numbers = topic_numbers(corpus, reading.label_file)
    merged = merge_inputs(corpus, numbers)
    corpus.labels = merged.labels
    if merged.copies:
        corpus.notes.append(
            translatable("Other copies of a corrected text took its new label too: {count:,}.", count=merged.copies)
        )
    by_person, by_topic = list[int](), list[int]()
    for row in labelled_rows(corpus):
        (by_topic if numbers[merged.given_by.get(row, row)] else by_person).append(row)
    by_person.sort(key=lambda row: merged.given_by.get(row, row))
    texts = enumerate(corpus.has_text())
    unlabelled = [row for row, has_text in texts if has_text and not merged.labels[row] and row not in merged.repeats]
    corpus.skipped = dict(+Counter(corpus.skipped | merged.skipped | {translatable("no label"): len(unlabelled)}))
    answers = [""] * len(corpus) if find_name(corpus.columns, "predicted") is None else corpus.column("predicted")
    guesses = {row: first[row] if numbers[row] else answers[merged.given_by.get(row, row)] for row in by_person}
    replaced = {row: guess for row, guess in guesses.items() if guess}
    return LabelledInput(corpus, by_person, by_topic, unlabelled, merged.repeats, replaced)
