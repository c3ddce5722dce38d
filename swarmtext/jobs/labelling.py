"""The `label` job, less its page: which text to show, what each key does, and the retraining behind it."""

import threading
from collections import Counter, deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from swarmtext.errors import InputError
from swarmtext.files.columns import CHECKED, SUGGESTED
from swarmtext.files.guard import Guard
from swarmtext.files.label_scheme import LabelScheme
from swarmtext.files.labels import Classes
from swarmtext.files.options import ReadOptions
from swarmtext.files.writers.tables import check_table_path, holds_types
from swarmtext.jobs.advice import Advice, describe_labelling
from swarmtext.jobs.answer_file import AnswerFile, Rows, check_own, stamp_of
from swarmtext.jobs.labelled_input import read_labelled
from swarmtext.jobs.reading import WordLists, labels_of
from swarmtext.jobs.sheet import Sheet
from swarmtext.messages import translatable
from swarmtext.routing.confidence import check_precision
from swarmtext.routing.suggesting import TYPICAL, Estimate, Opinion
from swarmtext.text.markup import strip_markup
from swarmtext.text.settings import TextOptions

Action = Literal["answer", "skip", "undo", "check", "label"]
_ROUND, _RESERVE = 25, 5  # texts chosen at a time, and those left when the next are chosen


class Question(NamedTuple):
    text: int
    is_check: bool  # of a label that looks wrong


class _Step(NamedTuple):
    """What undoing an answer puts back."""

    question: Question
    label: str | None
    row: Sequence[str] | None


class Labelling:
    """Its public methods may be called from any thread. Only `_retrain` takes long, and it holds no lock meanwhile."""

    def __init__(
        self,
        paths: Sequence[Path],
        reading: ReadOptions,
        out: Path,
        options: TextOptions,
        lists: WordLists,
        *,
        backend: str,
        seed: int,
        precision: float,
    ) -> None:
        check_precision(precision)
        check_table_path(out)
        Guard([*paths, reading.label_file, *vars(lists).values()], force=True).check(out)
        stamp = stamp_of(out)
        given = read_labelled([*paths, out] if stamp else paths, replace(reading, typed=holds_types(out)))
        self._corpus = corpus = given.corpus
        if stamp:
            check_own(out, corpus.inputs[-1].columns)
        sheet = Sheet(corpus, reading, (SUGGESTED, CHECKED))
        self._scheme = LabelScheme(levels=tuple(sheet.label_columns)) if sheet.label_columns[1:] else corpus.scheme
        self._file, self._advice = (
            AnswerFile(out, given, sheet, stamp),
            Advice(given, replace(options, **lists.read()), backend),
        )
        self._described = describe_labelling(given, [*paths, out], reading, self._advice.backend)
        # The rows of the file that still lack an answer come first.
        waiting = [self._advice.text_of[row] for row in self._file.unskipped() if row in self._advice.text_of]
        self._labels, self._skipped = self._advice.labels, set(self._advice.skipped).difference(waiting)
        self._queue = deque(text for text in waiting if text not in self._labels)
        self._labelled_elsewhere = len(given.by_person) - len(self._labels)
        named_topics = (name for name in labels_of(corpus, given.by_topic) if not name.isdecimal())
        self._given_names = list(dict.fromkeys([*labels_of(corpus, given.by_person), *named_topics]))
        self._seed, self._precision = seed, precision
        self._lock, self._worker, self._rounds_due = threading.RLock(), ThreadPoolExecutor(1), 0
        self._steps, self._estimates = list[_Step](), list[Estimate]()
        self._opinion: Opinion | None = None
        self._suspects: list[int] = []
        self._question: Question | None = None
        self._choices: list[dict[str, Any]] = []
        self._turn, self._serial, self._checking, self._fault = 0, 0, False, ""
        self._retrain()
        self._advance()

    def act(self, turn: int, action: Action, label: str = "") -> bool:
        """False if `turn` is not the present one: a late or repeated key must hit no other text."""
        with self._lock:
            if turn != self._turn:
                return False
            if action == "undo":
                self._undo()
            elif action in ("check", "label"):
                self._checking = action == "check"
                self._advance()
            elif self._question:
                self._answer(self._question, self._spelt(label) if action == "answer" else None)
            return True

    def state(self) -> dict[str, Any]:
        """`serial` rises with every call, so that a page can tell which of two replies is the later."""
        with self._lock:
            self._serial += 1
            return {
                "serial": self._serial,
                "turn": self._turn,
                "question": self._question and self._shown(self._question),
                "choices": self._choices,
                "checking": self._checking,
                "labelled": self._labelled_elsewhere + len(self._labels),
                "suspects": len(self._unchecked()),
                "can_undo": bool(self._steps),
                "retraining": self._rounds_due > 0,
                "estimates": self._estimates[:-1][:: 1 + len(self._estimates) // 200] + self._estimates[-1:],
                "error": self._fault,
            }

    def close(self) -> None:
        self._worker.shutdown()

    def summary(self) -> dict[str, Any]:
        estimate = self._estimates[-1] if self._estimates else None
        own = {"labelled": self.state()["labelled"], "answers": len(self._file.rows), "estimate": estimate}
        return self._described | {"job": "label", **own, "seed": self._seed}

    def _answer(self, question: Question, label: str | None) -> None:
        text, record = question.text, self._advice.records[question.text]
        step = _Step(question, self._labels.get(text), self._file.rows.get(record))
        if label or not question.is_check:
            suggested = self._choices[0]["label"] if self._choices else ""
            self._file.save(self._file.with_answer(record, label or "", suggested, question.is_check))
        if label:
            self._labels[text] = label
        else:
            self._skipped.add(text)
        self._steps.append(step)
        self._advance()
        self._schedule()

    def _undo(self) -> None:
        if not self._steps:
            return
        question, label, row = self._steps[-1]
        record = self._advice.records[question.text]
        rows: Rows = {each: cells for each, cells in self._file.rows.items() if each != record}
        self._file.save(rows if row is None else self._file.rows | {record: row})
        self._steps.pop()
        self._skipped.discard(question.text)
        if label is None:
            self._labels.pop(question.text, None)
        else:
            self._labels[question.text] = label
        if not question.is_check:
            self._queue.appendleft(question.text)
        self._checking = question.is_check
        self._ask(question)
        self._schedule()

    def _advance(self) -> None:
        while self._queue and (self._queue[0] in self._labels or self._queue[0] in self._skipped):
            self._queue.popleft()
        suspects = self._unchecked()
        if not (self._queue or (self._checking and suspects)):  # the answers have outrun the retraining
            self._queue.extend(self._advice.advisor.choose(1, self._labels, self._opinion, self._skipped, self._seed))
        self._checking = bool(suspects) and (self._checking or not self._queue)
        texts = suspects if self._checking else self._queue
        self._ask(Question(texts[0], self._checking) if texts else None)

    def _ask(self, question: Question | None) -> None:
        """The choices stay as they are until the next turn, whatever retraining finds, so that no key moves."""
        self._question, self._turn, chances = question, self._turn + 1, dict[str, float]()
        if question and self._opinion:
            chances = dict(zip(self._opinion.names, self._opinion.chances[question.text].tolist(), strict=True))
        topic = self._advice.suggestion(question.text, None) if question and len(self._labels) < TYPICAL else ""
        names = sorted(self._names(), key=lambda name: (name != topic, -chances.get(name, 0)))
        shown = chances if len(self._labels) >= TYPICAL else {}
        self._choices = [{"label": name, "chance": shown.get(name)} for name in names] if question else []

    def _shown(self, question: Question) -> dict[str, Any]:
        record = self._advice.records[question.text]
        text, (file, row) = self._corpus.texts[record], self._corpus.origins[record]
        plain = strip_markup(text)
        return {
            "text": text,
            "plain": plain if 0 < 2 * len(plain) < len(text) else None,
            "file": Path(file).name,
            "row": row,
            "label": self._labels.get(question.text),
        }

    def _names(self) -> list[str]:
        return list(dict.fromkeys([*self._labels.values(), *self._given_names]))

    def _spelt(self, typed: str) -> str:
        """As the file will be read: a class that exists keeps its spelling."""
        label = Classes({}, self._names(), self._scheme).assign(Counter([typed]))[0][typed]
        if not label:
            raise InputError(translatable("A class needs a name."))
        if self._scheme.levels and len(self._scheme.split(label)) > len(self._scheme.levels):
            raise InputError(
                translatable("A class is a path of '{levels}'.", levels=self._scheme.join(self._scheme.levels))
            )
        return label

    def _unchecked(self) -> list[int]:
        suspects = (text for text in self._suspects if text in self._labels and text not in self._skipped)
        return [text for text in suspects if not self._file.is_checked(self._advice.records[text])]

    def _schedule(self) -> None:
        """One round waits at most, since it will see every answer given before it starts."""
        if self._rounds_due < 2:
            self._rounds_due += 1
            self._worker.submit(self._retrain_behind)

    def _retrain_behind(self) -> None:
        try:
            self._retrain()
            self._fault = ""
        except Exception as error:  # the answers matter more than the advice
            self._fault = translatable(
                "Retraining failed ({error}). Your answers are still saved.", error=type(error).__name__
            )
        with self._lock:
            self._rounds_due -= 1

    def _retrain(self) -> None:
        advisor = self._advice.advisor
        with self._lock:
            labels, skipped, queued = dict(self._labels), set(self._skipped), list(self._queue)
        opinion = advisor.opinion(labels)
        estimate, suspects = self._advice.estimate(opinion, self._precision), opinion.suspects() if opinion else []
        count = max(_ROUND, TYPICAL - len(labels) - len(queued))
        asked = labels.keys() | queued
        chosen = advisor.choose(count, asked, opinion, skipped, self._seed) if len(queued) <= _RESERVE else []
        with self._lock:
            self._opinion, self._suspects = opinion, suspects
            self._estimates = [each for each in self._estimates if each["labels"] < len(labels)]
            self._estimates += [estimate] if estimate else []
            taken = advisor.copies[[*self._labels, *self._skipped, *self._queue]]
            self._queue.extend(text for text in chosen if advisor.copies[text] not in taken)
