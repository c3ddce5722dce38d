"""Every speed figure, as a ratio to its peer in the same run, with each side's peak memory. Prints Markdown tables.

    python benchmarks/speed.py [STUDY ...] [--pictures FOLDER]

Each side gets all the cores, so run nothing else meanwhile.
"""

import argparse
import compileall
import os
import tempfile
from functools import partial
from itertools import chain
from pathlib import Path
from unittest import mock

import clustering_speed
import pages
import routing_speed
import scaling
import stages
import svm_trials
from corpora import path_of
from figures import HEADER, Figure, print_table, swarmtext

from swarmtext.backends import choose_backend
from swarmtext.backends.cpu.threads import THREADS
from swarmtext.errors import InputError


def small_commands():
    yield Figure("`--help`", swarmtext("--help"), most_seconds=0.3)
    yield Figure("`doctor`", swarmtext("doctor"))
    with tempfile.TemporaryDirectory() as scratch:
        with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=scratch):
            for run in ("first", "second"):
                yield Figure(f"`demo`, {run} run", swarmtext("demo", "--out", Path(scratch, run)))
        yield Figure(
            "`cluster` wap, k = 20", swarmtext("cluster", path_of("wap"), "-k", 20, "--out", Path(scratch, "wap"))
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", help="by default, all")
    parser.add_argument("--pictures", type=Path, help="a folder for the curves, as SVG")
    options = parser.parse_args()
    studies = {
        "small": small_commands,
        "stages": stages.by_stage,
        "trials": svm_trials.against_scikit_learn,
        "train": routing_speed.against_optuna,
        "linear": routing_speed.against_a_script,
        "predict": routing_speed.against_predict,
        "cluster": clustering_speed.against_sib,
        "selection": clustering_speed.against_mealpy,
        "pages": lambda: chain(pages.reports(), pages.labelling()),
        "large": lambda: chain(routing_speed.against_linear_svc(), scaling.a_million()),
        "curves": partial(scaling.curves, options.pictures),
        "gpu": lambda: chain(svm_trials.gpu_trials(), clustering_speed.gpu_iteration()),
    }
    if unknown := set(options.studies) - set(studies):
        parser.error(f"There is no study {min(unknown)}. Choose from {', '.join(studies)}.")
    try:
        backend = choose_backend("gpu" if "gpu" in options.studies else "auto")
    except InputError as error:
        parser.error(str(error))
    if backend.name != "gpu":
        del studies["gpu"]
    # As installing does, and did for the peers.
    compileall.compile_dir(Path(__file__).parents[1] / "swarmtext", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        swarmtext("demo", "--out", scratch)  # compiles the solver, if this is the first run
    print(f"Backend {backend.name}, {THREADS} threads.", *backend.notes, end="\n\n")
    for name in options.studies or studies:
        print_table([name, *HEADER], (figure.cells() for figure in studies[name]()))


if __name__ == "__main__":
    main()
