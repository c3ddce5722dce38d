"""The `compare` job: plan the cells, run those that are not finished, here or on workers, and write the results."""

import inspect
import time
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from swarmtext.backends import choose_backend, name_backends
from swarmtext.compare import analysis
from swarmtext.compare.cells import Cell, Dataset, Job, Method, Outcome, Results, StudySettings, read_datasets
from swarmtext.compare.figures import draw_figures
from swarmtext.compare.folder import StudyFolder, history_table, record_table, result_table, trial_table
from swarmtext.compare.plugins import Plugin, is_plugin
from swarmtext.engine.optimizers.base import Optimizer
from swarmtext.engine.watch import Arrays, Checkpoints, Watch
from swarmtext.errors import InputError, check_choice, check_count
from swarmtext.files.options import ReadOptions
from swarmtext.files.result_folder import locked
from swarmtext.jobs.run_folder import Destination
from swarmtext.messages import translatable
from swarmtext.remote.connection import WorkerContext, Workers, with_workers
from swarmtext.report.comparison import html_report, markdown_report

SEED_LIMIT = 2**32  # scikit-learn's


@dataclass(frozen=True)
class Plan:
    optimizers: Sequence[str] = ()
    fitness: str | None = None
    seed: int = 0
    seeds: int = 3
    evaluations: int | None = None
    population: int | None = None
    iterations: int | None = None
    preset: str = "paper"
    backend: str = "auto"


def run_study(
    job: Job, paths: Sequence[Path], reading: ReadOptions, destination: Destination, plan: Plan
) -> dict[str, Any]:
    with locked(destination.folder):
        began = time.monotonic()
        settings, methods = _settings(job, plan), _methods(job, plan.optimizers)
        seeds = [(plan.seed + offset) % SEED_LIMIT for offset in range(plan.seeds)]
        datasets, notes = read_datasets(paths, reading)
        for dataset in datasets:
            job.check(dataset, settings)
        folder = StudyFolder(
            destination, [*paths, reading.label_file], _identity(job, settings, datasets, methods, seeds)
        )
        cells = plan_cells(job, settings, datasets, methods, seeds)
        results, reused = run_cells(job, cells, folder.cells, destination.watch)
        notes += choose_backend(plan.backend).notes
        backends = {outcome.values.get("backend", settings.backend) for _, outcome in results}
        if len(backends) > 1:
            notes.append(
                translatable("Some cells ran on a GPU and some on a CPU, so their seconds cannot be compared.")
            )

        samples = analysis.gather(job, results)
        summary = (
            {"job": "compare", "compared": job.name, "inputs": [dataset.name for dataset in datasets]}
            | {
                "documents": sum(len(dataset.labels) for dataset in datasets),
                **asdict(settings),
                "fitness": plan.fitness,
            }
            | {"seed": plan.seed, "seeds": plan.seeds, "methods": [method.name for method in methods]}
            | {"backend": name_backends(backends)}
            | {"cells": len(cells), "cells_reused": reused, "notes": notes + _search_notes(results)}
            | {"means": analysis.means(job, samples), "tests": analysis.paired_tests(job, samples, methods[0].name)}
            | {"best": analysis.best_methods(job, samples)}
            | {"classes": analysis.by_class(results) if job.name == "train" else []}
            | {"out": str(destination.folder), "seconds": round(time.monotonic() - began, 2)}
        )
        summary = with_workers(summary, destination.watch.workers)
        _write(job, folder, results, summary)
        return summary


def plan_cells(
    job: Job, settings: StudySettings, datasets: Sequence[Dataset], methods: Sequence[Method], seeds: Sequence[int]
) -> list[Cell]:
    """Cells that share a fold are neighbours, so that its vectors are prepared once."""
    return [
        Cell(dataset, settings, method, protocol, seed, fold)
        for dataset in datasets
        for seed in seeds
        for fold in range(job.folds)
        for protocol in job.protocols
        for method in methods
        if method.searches or protocol == job.protocols[0]
    ]


def _settings(job: Job, plan: Plan) -> StudySettings:
    check_choice("preset", plan.preset, job.swarms)
    for name, least in (("seeds", 1), ("evaluations", 1), ("population", 2), ("iterations", 1)):
        check_count(name, getattr(plan, name), least)
    population = plan.population or job.swarms["paper"].population
    evaluations = plan.evaluations or population * (plan.iterations or job.swarms["paper"].iterations)
    iterations = plan.iterations or -(-evaluations // population)  # so that schedules end with the budget
    fitness = Plugin.read(plan.fitness) if plan.fitness else None
    if fitness:
        fitness.load()
    return StudySettings(plan.preset, choose_backend(plan.backend).name, population, iterations, evaluations, fitness)


def _methods(job: Job, names: Sequence[str]) -> list[Method]:
    """A user's own optimisers join the usual ones, unless some of those are named too."""
    methods = []
    for name in dict.fromkeys([*names, *job.optimizers] if all(map(is_plugin, names)) else names):
        plugin = Plugin.read(name) if is_plugin(name) else None
        methods.append(Method(plugin.name if plugin else name, searches=True, plugin=plugin))
        _check_optimizer(methods[-1], job.swarms["paper"].optimizer.binary)
    methods += [Method(name, searches=False) for name in job.baselines]
    shown = [method.name for method in methods]
    if repeated := next((name for name in shown if shown.count(name) > 1), None):
        raise InputError(f"Two methods are named {repeated}. Rename one of the classes.")
    return methods


def _check_optimizer(method: Method, binary: bool) -> None:
    if method.plugin is None:
        method.optimizer(binary)(dimensions=2, population=2, iterations=1)  # finds a missing extra before any work
        return
    kind = method.plugin.load()
    if not (isinstance(kind, type) and issubclass(kind, Optimizer)) or inspect.isabstract(kind):
        raise InputError(
            f"{method.name} must be a subclass of {Optimizer.__module__}.Optimizer, with prepare, ask and tell."
        )
    method.optimizer(binary)


def _identity(
    job: Job, settings: StudySettings, datasets: Sequence[Dataset], methods: Sequence[Method], seeds: Sequence[int]
) -> dict[str, Any]:
    """An optimiser's own code is in its cells' keys instead, so that an edit repeats only those cells."""
    return (
        {"job": job.name, "version": version("swarmtext"), "data": [dataset.digest for dataset in datasets]}
        | vars(settings)
        | {"fitness": settings.fitness and f"{settings.fitness.name} {settings.fitness.digest}"}
        | {"optimizers": [method.name for method in methods], "seeds": list(seeds)}
    )


def _search_notes(results: Results) -> list[str]:
    unconverged = sum(outcome.values.get("unconverged_trials", 0) for _, outcome in results)
    return (
        [translatable("The SVM solver did not converge in {count:,} trials.", count=unconverged)] if unconverged else []
    )


def _write(job: Job, folder: StudyFolder, results: Results, summary: dict[str, Any]) -> None:
    draw = partial(draw_figures, job, results, summary["means"], summary["classes"])
    figures = draw()
    exports = {f"{name}.csv": record_table(summary[name]) for name in ("means", "tests", "classes") if summary[name]}
    exports["results.csv"] = result_table(results)
    exports["history.csv"] = history_table(results)
    exports["trials.csv"] = trial_table(results)
    pages = {"report.md": markdown_report(summary, figures), "report.html": html_report(summary, draw)}
    folder.write(exports, {figure.path: figure.svg for figure in figures}, pages, summary)


def run_cells(job: Job, cells: Sequence[Cell], kept: Checkpoints, watch: Watch) -> tuple[Results, int]:
    """The cells with their outcomes, and how many of them were already finished."""
    done = {cell.key: arrays for cell in cells if (arrays := kept.get(cell.key)) is not None}
    left = [cell for cell in cells if cell.key not in done]

    def begun() -> Iterator[Cell]:
        for cell in left:
            watch.report(f"Comparing on {cell.dataset.name}, seed {cell.seed}", len(done), len(cells))
            yield cell

    outcomes: Iterator[tuple[int, Arrays]] = enumerate(_run(job, cell) for cell in begun())
    if watch.workers is not None:
        outcomes = _on_workers(job, {cell.dataset.digest: cell.dataset for cell in left}, begun(), watch.workers)
    for position, arrays in outcomes:
        done[left[position].key] = kept[left[position].key] = arrays
    return [(cell, Outcome.from_arrays(done[cell.key])) for cell in cells], len(cells) - len(left)


def _run(job: Job, cell: Cell) -> Arrays:
    outcome = job.run(cell)
    outcome.values["backend"] = cell.settings.backend
    return outcome.to_arrays()


def _on_workers(
    job: Job, datasets: dict[str, Dataset], cells: Iterator[Cell], workers: Workers
) -> Iterator[tuple[int, Arrays]]:
    tasks = (vars(cell) | {"dataset": cell.dataset.digest} for cell in cells)
    return ((finished.position, finished.result) for finished in workers.map(_run_on_worker, (job, datasets), tasks))


def _run_on_worker(context: WorkerContext, fields: dict[str, Any]) -> Arrays:
    job, datasets = context.shared
    settings = replace(fields["settings"], backend=context.backend.name)
    cell = Cell(**fields | {"dataset": datasets[fields["dataset"]], "settings": settings})

    def begin_dataset() -> None:
        weakref.finalize(context, job.forget)  # a worker outlives the run
        job.check(cell.dataset, settings)  # against this worker's memory

    context.keep(cell.dataset.digest, begin_dataset)
    return _run(job, cell)
