"""The command line. Each command parses, makes one library call and prints.

Jobs are imported inside their commands, so that `--help` waits for none of them.
"""

import gc
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any, NoReturn, TypeVar

import typer

import swarmtext
from swarmtext import cli_options as shared
from swarmtext.cli_options import option
from swarmtext.errors import InputError, WorkersLost, is_mistake
from swarmtext.files.escaping import escape_controls
from swarmtext.files.options import ReadOptions

_MISTAKE, _FAILURE = 2, 1
_TYPER_INTERRUPTED = 130
Options = TypeVar("Options")

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 120,
        # Without a value for each group's own --help, Typer loads Pydantic, which doubles a command's wait for help.
        "default_map": {"help": False, "compare": {"help": False}},
    },
    help="""Find the topics in documents, and learn to route new ones.

    \b
    Examples:
      swarmtext demo
      swarmtext cluster complaints.xlsx --out runs/topics
      swarmtext train complaints.xlsx --text Description --label Team --out runs/desk
      swarmtext predict runs/desk today.csv --out routed.xlsx
    """,
)


@contextmanager
def loading() -> Iterator[None]:
    """Spares a command's imports the garbage collector's passes, since the libraries' objects live to the end."""
    if "numpy" in sys.modules or not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)  # Numba, which loads later, makes as many lasting objects again
        gc.enable()


@contextmanager
def _watch(scheduler: str | None = None, backend: str = "auto", has_bars: bool = True) -> Iterator[Any]:
    from swarmtext import Watch, connect
    from swarmtext.report.terminal import progress_bars

    cluster = nullcontext() if scheduler is None else connect(scheduler, backend)
    with cluster as workers, progress_bars() if has_bars else nullcontext() as progress:
        yield Watch(progress, workers=workers)


def _arguments_as(kind: type[Options], arguments: dict[str, Any]) -> Options:
    """Each field takes the command's argument of its name, unless that was not given."""
    given = {field.name: arguments.get(field.name) for field in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: value for name, value in given.items() if value is not None})


def _show_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"swarmtext {swarmtext.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version and exit.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
def cluster(
    path: shared.Input,
    out: shared.Out,
    n_clusters: shared.K = None,
    from_run: Annotated[
        Path | None, option("--from", "RUN", "Keeps this run's topics and names, adds new ones, and says what changed.")
    ] = None,
    text: shared.Text = None,
    label: Annotated[
        list[str] | None, option("--label", "COLUMN", "Known classes, used only to score the topics.")
    ] = None,
    label_map: shared.LabelMap = None,
    date: Annotated[str | None, option("--date", "COLUMN", "Dates, to follow topics and rank incidents.")] = None,
    date_format: shared.DateFormat = None,
    since: Annotated[
        str | None, option("--since", "DATE", "Looks only at rows of this date or later, such as 2025-03-01.")
    ] = None,
    group: Annotated[
        str | None, option("--group", "COLUMN", "Authors, so that each counts once in an incident.")
    ] = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    ignore_words_from: Annotated[
        list[str] | None,
        option("--ignore-words-from", "COLUMN", "Ignores this column's values, such as brands, in the text."),
    ] = None,
    dictionary_file: shared.Dictionary = None,
    stop_words_file: shared.StopWords = None,
    clean: shared.Clean = True,
    encoder: shared.Encoder = None,
    optimizer: Annotated[str, option("--optimizer", "NAME", "mayfly, genetic, pso or random.")] = "mayfly",
    population: shared.Population = None,
    iterations: shared.Iterations = None,
    preset: shared.Preset = "default",
    backend: shared.Backend = "auto",
    random_state: shared.Seed = 0,
    time_limit: shared.TimeLimit = None,
    resume: shared.Resume = False,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Find the topics and incidents in documents.

    \b
    Examples:
      swarmtext cluster complaints.csv --out runs/topics
      swarmtext cluster complaints.xlsx --text Subject --text Body -k 12 --out runs/topics
      swarmtext cluster reviews.csv --date Received --ignore-words-from Brand --out runs/faults
      swarmtext cluster february.csv --from runs/january --out runs/february
    """
    with loading():
        from swarmtext.jobs.cluster import run_cluster
        from swarmtext.jobs.reading import WordLists
        from swarmtext.jobs.run_folder import Destination
        from swarmtext.report import terminal
        from swarmtext.topics.settings import TopicOptions

    given = locals()
    reading, options, lists = (
        _arguments_as(ReadOptions, given),
        _arguments_as(TopicOptions, given),
        _arguments_as(WordLists, given),
    )
    with _watch() as watch:
        destination = Destination(out, force, resume, time_limit, watch)
        summary = run_cluster(
            path,
            reading,
            destination,
            options,
            lists,
            date,
            date_format,
            ignore_words_from or (),
            since=since,
            from_run=from_run,
            group=group,
        )
    terminal.show(summary, as_json)


@app.command()
def suggest(
    paths: shared.Inputs,
    out: Annotated[Path, option("--out", "FILE", "A .csv, .xlsx, .jsonl or .parquet file to fill in.")],
    count: Annotated[int, option("-n", "N", "How many rows to choose.", min=1)] = 50,
    text: shared.Text = None,
    label: shared.Label = None,
    label_map: shared.LabelMap = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    dictionary_file: shared.Dictionary = None,
    stop_words_file: shared.StopWords = None,
    clean: shared.Clean = True,
    encoder: shared.Encoder = None,
    backend: shared.Backend = "auto",
    seed: shared.Seed = 0,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Choose the rows most worth labelling next. Give the filled-in files of earlier rounds after the original.

    \b
    Examples:
      swarmtext suggest complaints.xlsx --text Description -n 50 --out round-1.xlsx
      swarmtext suggest complaints.xlsx round-1.xlsx --text Description -n 50 --out round-2.xlsx
    """
    with loading():
        from swarmtext.jobs.reading import WordLists
        from swarmtext.jobs.suggest import run_suggest
        from swarmtext.report import terminal
        from swarmtext.text.settings import TextOptions

    given = locals()
    reading, lists = _arguments_as(ReadOptions, given), _arguments_as(WordLists, given)
    with _watch() as watch:
        options = _arguments_as(TextOptions, given)
        summary = run_suggest(
            paths, reading, count, out, options, lists, backend=backend, seed=seed, force=force, watch=watch
        )
    terminal.show(summary, as_json)


@app.command("label")
def label_in_browser(
    paths: shared.Inputs,
    out: Annotated[Path, option("--out", "FILE", "The table that gets every answer. A restart carries on from it.")],
    port: shared.Port = 8000,
    text: shared.Text = None,
    label: shared.Label = None,
    label_map: shared.LabelMap = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    precision: Annotated[float, option("--precision", "SHARE", "The precision for the routed share shown.")] = 0.9,
    dictionary_file: shared.Dictionary = None,
    stop_words_file: shared.StopWords = None,
    clean: shared.Clean = True,
    encoder: shared.Encoder = None,
    backend: shared.Backend = "auto",
    seed: shared.Seed = 0,
    as_json: shared.Json = False,
) -> None:
    """Label the most useful rows in a browser, one key each. Needs the serve extra.

    \b
    Examples:
      swarmtext label complaints.xlsx --text Description --out labels.csv
      swarmtext label topics/clusters.csv --text Body --label cluster --label-map topics/names.csv --out labels.csv
    """
    from swarmtext.jobs.labelling import Labelling
    from swarmtext.jobs.reading import WordLists
    from swarmtext.report import terminal
    from swarmtext.serve.app import labelling_listener, serve_labelling
    from swarmtext.text.settings import TextOptions

    given = locals()
    reading, lists = _arguments_as(ReadOptions, given), _arguments_as(WordLists, given)
    with labelling_listener(port) as listener:
        options = _arguments_as(TextOptions, given)
        labelling = Labelling(paths, reading, out, options, lists, backend=backend, seed=seed, precision=precision)
        serve_labelling(labelling, listener)
    terminal.show(labelling.summary(), as_json)


@app.command()
def train(
    paths: shared.Inputs,
    out: shared.Out,
    text: shared.Text = None,
    label: shared.Label = None,
    label_map: shared.LabelMap = None,
    group: Annotated[str | None, option("--group", "COLUMN", "Rows that share a value never score each other.")] = None,
    date: Annotated[str | None, option("--date", "COLUMN", "Dates, to score on the latest period too.")] = None,
    date_format: shared.DateFormat = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    precision: Annotated[
        float | None,
        option("--precision", "SHARE", "Marks rows for review until the rest are this precise, such as 0.95."),
    ] = None,
    metric: Annotated[
        str | None,
        option(
            "--metric",
            "NAME",
            "What to tune for: macro_f1 (default), accuracy, macro_precision (paper preset) or macro_recall.",
        ),
    ] = None,
    dictionary_file: shared.Dictionary = None,
    stop_words_file: shared.StopWords = None,
    clean: shared.Clean = True,
    encoder: shared.Encoder = None,
    optimizer: Annotated[str, option("--optimizer", "NAME", "ifoa, foa, mayfly, pso, beetle, random or tpe.")] = "ifoa",
    population: shared.Population = None,
    iterations: shared.Iterations = None,
    solver: Annotated[
        str, option("--solver", "auto|batched|library", "library is cuML on a GPU and scikit-learn on a CPU.")
    ] = "auto",
    preset: shared.Preset = "default",
    backend: shared.Backend = "auto",
    scheduler: shared.Scheduler = None,
    random_state: shared.Seed = 0,
    time_limit: shared.TimeLimit = None,
    resume: shared.Resume = False,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Tune and train a router. It also learns from the rows that have no label, where that helps.

    \b
    Examples:
      swarmtext train complaints.csv --out runs/desk
      swarmtext train 2025.xlsx corrections.csv --text Body --label Team --precision 0.95 --out runs/desk
      swarmtext train complaints.csv --label Product --label Issue --out runs/desk
      swarmtext train topics/clusters.csv --text Body --label cluster --label-map topics/names.csv --out runs/desk
    """
    with loading():
        from swarmtext.jobs.reading import WordLists
        from swarmtext.jobs.run_folder import Destination
        from swarmtext.jobs.train import run_train
        from swarmtext.report import terminal
        from swarmtext.routing.settings import RouterOptions

    given = locals()
    reading, options, lists = (
        _arguments_as(ReadOptions, given),
        _arguments_as(RouterOptions, given),
        _arguments_as(WordLists, given),
    )
    with _watch(scheduler, backend) as watch:
        destination = Destination(out, force, resume, time_limit, watch)
        summary = run_train(paths, reading, destination, options, lists, date, date_format, group)
    terminal.show(summary, as_json)


@app.command()
def predict(
    model: shared.Model,
    paths: shared.Inputs,
    out: Annotated[
        Path | None, option("--out", "FILE", "A .csv, .xlsx, .jsonl or .parquet file. Otherwise CSV is printed.")
    ] = None,
    out_dir: Annotated[
        Path | None, option("--out-dir", "DIR", "For many inputs: a folder that gets a result for each, by its name.")
    ] = None,
    text: shared.Text = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    top: Annotated[int, option("--top", "N", "Gives the N likeliest classes.", min=1)] = 1,
    explain: Annotated[bool, typer.Option("--explain", help="Adds the words behind each prediction.")] = False,
    precision: Annotated[
        float | None, option("--precision", "SHARE", "Marks rows for review to reach this precision.")
    ] = None,
    backend: shared.Backend = "auto",
    scheduler: shared.Scheduler = None,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Give new documents a class or a topic. The model remembers its text columns.

    \b
    Examples:
      swarmtext predict runs/desk today.csv --out routed.xlsx
      swarmtext predict runs/desk today.csv --top 3 --explain
      swarmtext predict runs/desk monday.csv tuesday.xlsx --out-dir routed
      echo "I was charged twice" | swarmtext predict runs/desk -
    """
    with loading():
        from swarmtext.jobs.predict import run_predict
        from swarmtext.report import terminal

    with _watch(scheduler, backend, has_bars=bool(out or out_dir)) as watch:
        summary = run_predict(
            model,
            paths,
            ReadOptions(text or (), sheet=sheet, encoding=encoding),
            out,
            out_dir,
            print_rows=not as_json,
            top=top,
            explain=explain,
            precision=precision,
            backend=backend,
            force=force,
            watch=watch,
        )
    terminal.show(summary, as_json)
    if failed := summary.get("failed"):
        raise InputError(f"{len(failed):,} of {len(paths):,} inputs got no result. The first: {failed[0]['error']}")


@app.command()
def evaluate(
    model: shared.Model,
    path: shared.Input,
    against: Annotated[
        Path | None, option("--against", "MODEL", "The router in use, to compare with on rows that neither has seen.")
    ] = None,
    text: shared.Text = None,
    label: shared.Label = None,
    label_map: shared.LabelMap = None,
    sheet: shared.Sheet = None,
    encoding: shared.Encoding = None,
    backend: shared.Backend = "auto",
    as_json: shared.Json = False,
) -> None:
    """Score a model against the input's labels. Rows that a router was trained on are counted and left out.

    \b
    Examples:
      swarmtext evaluate runs/desk last-week.csv
      swarmtext evaluate runs/february last-week.csv --against runs/january
      swarmtext evaluate runs/topics complaints.xlsx --label Team --json
    """
    with loading():
        from swarmtext.jobs.evaluate import run_evaluate
        from swarmtext.report import terminal

    with _watch() as watch:
        reading = ReadOptions(text or (), label or (), label_map, sheet, encoding)
        summary = run_evaluate(model, path, reading, backend, watch, against)
    terminal.show(summary, as_json)


@app.command()
def serve(
    model: shared.Model,
    port: shared.Port = 8000,
    host: Annotated[str, option("--host", "ADDRESS", "Any but a loopback address needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, option("--token", "SECRET", "The bearer token. Safer in SWARMTEXT_TOKEN.")] = None,
    backend: Annotated[str, option("--backend", "auto|cpu|gpu", "auto is the CPU, since requests are small.")] = "auto",
) -> None:
    """Answer predictions over HTTP. Needs the serve extra.

    \b
    Examples:
      swarmtext serve runs/desk
      swarmtext serve runs/desk --port 9000
    """
    from swarmtext.serve.app import serve as serve_model

    serve_model(model, host=host, port=port, token=token, backend=backend)


@app.command()
def demo(
    out: Annotated[
        Path | None, option("--out", "DIR", "The folder for the results. Otherwise a new one in runs.")
    ] = None,
    population: shared.Population = None,
    iterations: shared.Iterations = None,
    preset: shared.Preset = "default",
    backend: shared.Backend = "auto",
    random_state: shared.Seed = 0,
    force: shared.Force = False,
    as_json: shared.Json = False,
) -> None:
    """Run both jobs on the bundled sample.

    \b
    Examples:
      swarmtext demo
      swarmtext demo --out first-try
    """
    with loading():
        from swarmtext.jobs.demo import run_demo
        from swarmtext.report import terminal
        from swarmtext.routing.settings import RouterOptions
        from swarmtext.topics.settings import TopicOptions

    given = locals()
    with _watch() as watch:
        summary = run_demo(out, _arguments_as(TopicOptions, given), _arguments_as(RouterOptions, given), force, watch)
    terminal.show(summary, as_json)


@app.command()
def doctor(as_json: shared.Json = False) -> None:
    """Show what is installed, which backend runs, and why.

    \b
    Examples:
      swarmtext doctor
      swarmtext doctor --json
    """
    from swarmtext.jobs.doctor import diagnose
    from swarmtext.report import terminal

    terminal.show({"job": "doctor", **diagnose()}, as_json)


compare_app = typer.Typer(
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


def _compare_command(module: str) -> Callable[..., None]:
    def compare(
        paths: shared.Inputs,
        out: shared.Out,
        seeds: Annotated[int, option("--seeds", "N", "How many seeds to run, counting up from --seed.")] = 3,
        evaluations: Annotated[int | None, option("--evaluations", "N", _EVALUATIONS_HELP)] = None,
        optimizers: Annotated[list[str] | None, option("--optimizer", "NAME", _OPTIMIZER_HELP)] = None,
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
        from swarmtext.jobs.run_folder import Destination
        from swarmtext.report import terminal

        given = locals()
        with _watch(scheduler, backend) as watch:
            destination = Destination(out, force, resume, watch=watch)
            reading, plan = _arguments_as(ReadOptions, given), _arguments_as(Plan, given)
            summary = run_study(import_module(module).JOB, paths, reading, destination, plan)
        terminal.show(summary, as_json)

    return compare


compare_app.command("cluster", help=_CLUSTER_HELP)(_compare_command("swarmtext.compare.clustering"))
compare_app.command("train", help=_TRAIN_HELP)(_compare_command("swarmtext.compare.routing"))
app.add_typer(compare_app, name="compare")


def main(arguments: Sequence[str] | None = None) -> None:
    # A polite kill then tidies up as Ctrl-C does.
    earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(args=arguments, prog_name="swarmtext")
    except InputError as error:
        _fail(f"Error: {error}", _MISTAKE)
    except WorkersLost as error:
        _fail(f"Error: {error} To carry on with train or compare, repeat the command with --resume.", _FAILURE)
    except MemoryError:
        _fail("Error: The memory ran out. Free some, and repeat the command; a run can take --resume.", _FAILURE)
    except OSError as error:
        reason = error if error.filename else error.strerror or error
        _fail(f"Error: {reason}", _MISTAKE if is_mistake(error) else _FAILURE)
    except SystemExit as stop:
        if stop.code == _TYPER_INTERRUPTED:
            _fail(
                "Interrupted. To carry on with cluster, train or compare, repeat the command with --resume.", _FAILURE
            )
        raise
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)


def _fail(message: str, status: int) -> NoReturn:
    typer.echo(escape_controls(message), err=True)
    sys.exit(status)
