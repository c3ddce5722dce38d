"""A comparison is a list of cells. Each is one method on one corpus, seed and fold, and can run anywhere."""

import json
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from swarmtext.compare.plugins import Plugin
from swarmtext.engine.optimizers.base import Optimizer
from swarmtext.engine.optimizers.registry import find_optimizer
from swarmtext.engine.search import Generation
from swarmtext.engine.settings import Swarm
from swarmtext.engine.watch import Arrays, fingerprint
from swarmtext.errors import InputError
from swarmtext.files.corpus import read_inputs
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.reading import documents_of, labelled_rows, labels_of, one_class_a_row
from swarmtext.jobs.topic_labels import topic_numbers
from swarmtext.messages import translatable
from swarmtext.text.documents import Documents

NESTED, OPTIMISTIC, UNSUPERVISED = "nested", "optimistic", "unsupervised"


@dataclass(frozen=True)
class Dataset:
    """The labelled documents of one input. Two datasets are equal if their names and digests are."""

    name: str
    digest: str
    documents: Documents = field(compare=False)
    labels: np.ndarray = field(compare=False)


@dataclass(frozen=True)
class StudySettings:
    """What is the same for every method."""

    preset: str
    backend: str
    population: int
    iterations: int
    evaluations: int
    fitness: Plugin | None


@dataclass(frozen=True)
class Method:
    name: str
    searches: bool
    plugin: Plugin | None = None

    def optimizer(self, binary: bool) -> type[Optimizer]:
        return find_optimizer(self.plugin.load() if self.plugin else self.name, binary)


@dataclass(frozen=True)
class Cell:
    dataset: Dataset
    settings: StudySettings
    method: Method
    protocol: str
    seed: int
    fold: int

    @property
    def key(self) -> str:
        code = self.method.plugin.digest if self.method.plugin else ""
        return f"{self.dataset.digest} {self.protocol} {self.seed} {self.fold} {self.method.name} {code}"


@dataclass
class Outcome:
    """`values` are the cell's measures and settings. `trials` has a column for each fact about a candidate."""

    values: dict[str, Any]
    truth: np.ndarray
    predicted: np.ndarray
    history: Sequence[Generation] = ()
    trials: Mapping[str, np.ndarray] = field(default_factory=dict)

    def to_arrays(self) -> Arrays:
        arrays = {"truth": self.truth, "predicted": self.predicted}
        arrays["record"] = np.frombuffer(json.dumps([self.values, self.history]).encode(), np.uint8)
        return arrays | {f"trial {name}": column for name, column in self.trials.items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Outcome":
        values, history = json.loads(arrays["record"].tobytes())
        trials = {name.removeprefix("trial "): column for name, column in arrays.items() if name.startswith("trial ")}
        return cls(values, arrays["truth"], arrays["predicted"], [Generation(*row) for row in history], trials)


Results = Sequence[tuple[Cell, Outcome]]


@dataclass(frozen=True)
class Job:
    """What differs between the two comparisons."""

    name: str
    swarms: Mapping[str, Swarm]  # by preset
    optimizers: Sequence[str]
    baselines: Sequence[str]
    protocols: Sequence[str]  # the first is the honest one, and the only one for methods that do not search
    folds: int
    scores: Sequence[str]  # the measures of quality; the first is the headline
    costs: Sequence[str]  # the other measures
    check: Callable[[Dataset, StudySettings], None]  # refuses a corpus before any work is done
    run: Callable[[Cell], Outcome]
    forget: Callable[[], None]  # drops what the cells have prepared for each other

    @property
    def overlap(self) -> float:
        """Test rows over training rows, by which the folds' scores are correlated."""
        return 1 / (self.folds - 1) if self.folds > 1 else 0.0


def read_datasets(paths: Sequence[Path], reading: ReadOptions) -> tuple[list[Dataset], list[str]]:
    """Each input is a corpus of its own. Also gives notes on what was left out."""
    uses = Counter(path.name for path in paths)
    datasets: list[Dataset] = []
    notes: list[str] = []
    for path in paths:
        name = path.name if path.name and uses[path.name] == 1 else str(path)
        corpus = read_inputs([path], one_class_a_row(replace(reading, labels="required")))
        if corpus.scheme.levels:
            corpus.notes.append(translatable("Each whole path through the levels counts as one class."))
        if any(topic_numbers(corpus, reading.label_file)):
            corpus.notes.append(
                translatable("Its labels are topics from a cluster run, so its scores are agreement with the topics.")
            )
        rows = labelled_rows(corpus)
        data, labels = documents_of(corpus, rows), labels_of(corpus, rows)
        if len(set(labels)) < 2:
            raise InputError(
                f"A comparison needs documents of at least two classes, and {name} has {len(set(labels))}."
            )
        dataset = Dataset(name, fingerprint(data, labels), data, np.array(labels))
        if twin := next((other for other in datasets if other.digest == dataset.digest), None):
            raise InputError(f"{twin.name} and {name} hold the same documents. Give each corpus once.")
        datasets.append(dataset)
        notes += [translatable("{subject}: {remark}", subject=name, remark=note) for note in corpus.notes]
        notes += [
            translatable("{corpus}: {count:,} rows skipped ({reason}).", corpus=name, count=count, reason=reason)
            for reason, count in corpus.skipped.items()
        ]
    return datasets, notes
