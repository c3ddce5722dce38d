"""The run that `cluster --from` continues."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from swarmtext.backends import choose_backend
from swarmtext.errors import InputError
from swarmtext.files.corpus import read_inputs
from swarmtext.files.guard import NAMES_NAME, file_digest, is_as_written
from swarmtext.files.lists import read_topic_list, read_topic_names
from swarmtext.files.model_file import MODEL_NAME, model_path
from swarmtext.files.options import ReadOptions
from swarmtext.jobs.models import load_named
from swarmtext.jobs.reading import documents_of
from swarmtext.jobs.topic_names import NAMES_COLUMNS, summary_in
from swarmtext.topics.baseline import Baseline, checksums
from swarmtext.topics.model import Topics
from swarmtext.topics.sample import MOST_SAMPLED


def load_earlier(path: Path) -> Topics:
    model = load_named(path)
    if not isinstance(model, Topics):
        raise InputError(f"{path} holds a router. --from needs the --out folder of a cluster run.")
    clusters = model_path(path).with_name("clusters.csv")
    is_whole_run = model_path(path).name == MODEL_NAME and model.text_columns and clusters.is_file()
    if model.baseline is None and is_whole_run:
        with suppress(InputError):  # the file may have been edited in any way
            return replace(model, baseline=_baseline_from(clusters, model))
    return model


def _baseline_from(clusters: Path, model: Topics) -> Baseline | None:
    """A model of 0.2.0 has none, but its run's rows give it."""
    documents = documents_of(read_inputs([clusters], ReadOptions(model.text_columns, labels="ignored")))
    documents = documents.take(np.flatnonzero(documents.has_text()))
    if len(documents) != model.documents:
        return None
    sums = checksums(documents)
    # The lowest checksums are a random sample of the distinct texts.
    sample = documents.take(np.unique(sums, return_index=True)[1][:MOST_SAMPLED]).analyzed(model.analyzer)
    labels = model.assign(sample, choose_backend("cpu")).cluster
    return Baseline.of(sample, labels, len(model.keywords), sums)


def carried_names(earlier: Topics, path: Path, out: Path) -> str | None:
    """The digest of the names.csv in `out`, if the new run may replace it because nothing typed there is lost."""
    names = out / NAMES_NAME
    with suppress(OSError, InputError):
        digest, given = file_digest(names), read_topic_names(names).items()
        listed = read_topic_list(names).values()
        has_remarks = any(cell.strip() for row in listed for key, cell in row.items() if key not in NAMES_COLUMNS)
        is_carried = given <= {str(number): name for number, name in enumerate(earlier.given_names)}.items()
        # A copy of names that have since been changed where they were typed.
        is_outdated = is_as_written(names, out) and summary_in(out).get("from") == str(path)
        if listed and not has_remarks and (is_carried or is_outdated):
            return digest
    return None
