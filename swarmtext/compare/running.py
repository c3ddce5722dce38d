"""Runs the cells that are not finished, here or on workers, and keeps each as soon as it is."""

import weakref
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from swarmtext.compare.cells import Cell, Dataset, Job, Outcome, Results
from swarmtext.engine.watch import Arrays, Checkpoints, Watch
from swarmtext.remote.connection import WorkerContext, Workers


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
