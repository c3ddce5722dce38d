"""`swarmtext compare cluster` and `swarmtext compare train`. They take the same options."""

from collections.abc import Callable
from importlib import import_module
from typing import Annotated

import typer

from swarmtext import cli_options as shared
from swarmtext.cli_options import option
from swarmtext.jobs.request import Destination, Source

app = typer.Typer(
    no_args_is_help=True,
    rich_markup_mode=None,
    help="""Compare optimisers and baselines, as the two papers do.

    \b
    Examples:
      swarmtext compare cluster tr11.arff wap.arff --out runs/mayfly
      swarmtext compare train complaints.csv --evaluations 200 --out runs/fruit-fly
    """,
)

_CLUSTER_HELP = """Compare term selectors (mayfly, genetic, pso, random) and plain K-means++. Each input is a corpus.

\b
Examples:
  swarmtext compare cluster tr11.arff wap.arff --seeds 5 --out runs/mayfly
  swarmtext compare cluster tr11.arff --optimizer mine.py:Climber --evaluations 2000 --out runs/mine
"""
_TRAIN_HELP = """Compare SVM tuners (ifoa, foa, pso, beetle, random; tpe if named) and untuned classifiers.

\b
Examples:
  swarmtext compare train fudan5.zip --seeds 1 --out runs/fruit-fly
  swarmtext compare train complaints.csv --optimizer ifoa --optimizer tpe --evaluations 100 --out runs/tpe
"""
_OPTIMIZER_HELP = "A name, or your own as file.py:Class. Repeat it for several; the first is tested against the rest."
_EVALUATIONS_HELP = "Candidates for every search. Otherwise the population times the iterations."


def _command(module: str) -> Callable[..., None]:
    def compare(
        paths: shared.Inputs,
        out: shared.Out,
        seeds: Annotated[int, option("--seeds", "N", "How many seeds to run, counting up from --seed.")] = 3,
        evaluations: Annotated[int | None, option("--evaluations", "N", _EVALUATIONS_HELP)] = None,
        optimizer: Annotated[list[str] | None, option("--optimizer", "NAME", _OPTIMIZER_HELP)] = None,
        fitness: Annotated[str | None, option("--fitness", "FILE:NAME", "Your own, as file.py:function.")] = None,
        text: shared.Text = None,
        label: shared.Label = None,
        label_map: shared.LabelMap = None,
        sheet: shared.Sheet = None,
        encoding: shared.Encoding = None,
        population: shared.Population = None,
        iterations: shared.Iterations = None,
        preset: shared.Preset = "paper",
        backend: shared.Backend = "auto",
        scheduler: shared.Scheduler = None,
        seed: shared.Seed = 0,
        resume: Annotated[bool, typer.Option("--resume", help="Not needed: a comparison always carries on.")] = False,
        force: shared.Force = False,
        as_json: shared.Json = False,
    ) -> None:
        from swarmtext.compare.study import Plan, run_study
        from swarmtext.report import terminal

        with shared.workers_of(scheduler, backend) as workers, terminal.progress_bars() as progress:
            summary = run_study(
                import_module(module).JOB,
                Source(paths, text or (), label, label_map, sheet, encoding),
                Destination(out, force, resume, progress=progress, workers=workers),
                Plan(optimizer or (), fitness, seed, seeds, evaluations, population, iterations, preset, backend),
            )
        terminal.show(summary, as_json)

    return compare


app.command("cluster", help=_CLUSTER_HELP)(_command("swarmtext.compare.clustering"))
app.command("train", help=_TRAIN_HELP)(_command("swarmtext.compare.routing"))
