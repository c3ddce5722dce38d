"""Routing with an encoder: on long Chinese texts, and on few rows beside SetFit. Prints Markdown tables.

    python benchmarks/routing_encoder.py [--methods NAME ...] [--corpora NAME ...] [--keep FOLDER] [--report]

With --keep, finished runs are stored there and are not repeated. --report prints those and runs nothing.
"""

import argparse
import json
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path

import numpy as np
from figures import print_table
from routing import SEEDS, split
from routing_peers import encoder_for, encoder_with_regression
from sklearn.metrics import accuracy_score, f1_score

from swarmtext import SwarmClassifier

OURS = "swarmtext-encoder"  # not a name that routing.py has, since the two may share a folder
LONG = "complaints-zh"
FEW = ["banking77-train", "dmoz-health", "cfpb"]  # SetFit's cheapest first
FEW_ROWS, NEW_ROWS = 300, 500
LEAST_ACCURACY, LEAST_LEAD, LEAST_RATIO = 0.925, 3, 10


def swarm(train, labels, seed):
    return SwarmClassifier(encoder=encoder_for(train), backend="cpu", random_state=seed).fit(train, labels)


def set_fit(train, labels, seed):
    """The settings of SetFit's paper, which draw 20 like and 20 unlike pairs for each row."""
    from datasets import Dataset
    from setfit import SetFitModel, Trainer, TrainingArguments

    model = SetFitModel.from_pretrained(encoder_for(train), device="cpu")
    with tempfile.TemporaryDirectory() as folder:
        quiet = {"output_dir": folder, "save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        settings = TrainingArguments(num_iterations=20, num_epochs=1, batch_size=16, seed=seed, **quiet)
        Trainer(model, settings, train_dataset=Dataset.from_dict({"text": train, "label": labels})).train()
    return model


METHODS = {OURS: swarm, "SetFit": set_fit}
# SetFit's default head, a logistic regression with C = 1, underfits many small classes. So the same fine-tuned encoder
# is also scored under a tuned head, whose tuning is not timed.
TUNED = "SetFit, tuned head"


def scores(predicted, truth):
    return {"accuracy": accuracy_score(truth, predicted), "macro_f1": f1_score(truth, predicted, average="macro")}


def run(method, name, seed):
    """The times cover loading the encoder, training and predicting. Neither side pays for importing PyTorch."""
    from sentence_transformers import SentenceTransformer

    train, labels, test, truth = (part.tolist() for part in split(name, seed))
    if name != LONG:  # a split is in random order
        train, labels, test, truth = train[:FEW_ROWS], labels[:FEW_ROWS], test[:NEW_ROWS], truth[:NEW_ROWS]
    SentenceTransformer(encoder_for(train), device="cpu")  # nor for the download
    began, cpu_began = time.perf_counter(), time.process_time()
    model = METHODS[method](train, labels, seed)
    trained = time.perf_counter()
    predicted = np.asarray(model.predict(test))
    result = {
        "training_seconds": trained - began,
        "seconds": time.perf_counter() - began,
        "cpu_seconds": time.process_time() - cpu_began,
    } | scores(predicted, truth)
    if method == "SetFit":
        result[TUNED] = scores(encoder_with_regression(train, labels, test, seed, model.encode), truth)
    return result


def run_alone(*arguments):
    """In a fresh process, so that no run finds the encoder loaded by an earlier one."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(run, *arguments).result()


def verdict(text, met):
    return text if met else f"{text} **missed**"


def lead_cells(ours, peer):
    """Each side is its accuracy, macro-F1 and CPU seconds, which other jobs on the machine do not change."""
    lead, f1_lead, ratio = 100 * (ours[0] - peer[0]), 100 * (ours[1] - peer[1]), peer[2] / ours[2]
    targets = verdict(f"{LEAST_LEAD} points", lead >= LEAST_LEAD), verdict(f"{LEAST_RATIO}×", ratio >= LEAST_RATIO)
    return f"{lead:+.1f}", f"{f1_lead:+.1f}", f"{ratio:.0f}×", ", ".join(targets)


def report(results):
    def mean(method, name, key, seeds):
        return np.mean([results[method, name, seed][key] for seed in seeds])

    def finished(name, *methods):
        return [seed for seed in SEEDS if all((method, name, seed) in results for method in methods)]

    columns = {"accuracy": 3, "macro_f1": 3, "training_seconds": 1, "seconds": 1, "cpu_seconds": 1}
    print_table(
        ["Corpus", "Method", "Seeds", "Accuracy", "Macro-F1", "Seconds to train", "With predicting", "CPU seconds"],
        [
            [name, method, len(seeds), *(f"{mean(method, name, key, seeds):.{n}f}" for key, n in columns.items())]
            for name, method in product([LONG, *FEW], [*METHODS, TUNED])
            if (seeds := finished(name, method))
        ],
    )
    if seeds := finished(LONG, OURS):
        accuracy = mean(OURS, LONG, "accuracy", seeds)
        print(f"{LONG}: accuracy {accuracy:.4f}, target {verdict(LEAST_ACCURACY, accuracy >= LEAST_ACCURACY)}\n")
    for peer in ("SetFit", TUNED):
        sides = {  # on the seeds that both sides have finished
            name: [
                [mean(side, name, key, seeds) for key in ("accuracy", "macro_f1", "cpu_seconds")]
                for side in (OURS, peer)
            ]
            for name in FEW
            if (seeds := finished(name, OURS, peer))
        }
        if len(sides) == len(FEW):
            sides["mean"] = np.mean(list(sides.values()), axis=0)
        if sides:
            header = [f"Lead over {peer}", "Accuracy", "Macro-F1", "Speed", "Target"]
            print_table(header, [[name, *lead_cells(*both)] for name, both in sides.items()])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--methods", nargs="+", default=list(METHODS), choices=list(METHODS))
    parser.add_argument("--corpora", nargs="+", default=[LONG, *FEW], choices=[LONG, *FEW])
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--report", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, results = options.keep or Path(scratch), {}
        folder.mkdir(parents=True, exist_ok=True)
        for seed, name, method in product(SEEDS, options.corpora, options.methods):
            path = folder / f"{method} on {name} {seed}.json"
            if not path.exists() and not options.report and (method, name) != ("SetFit", LONG):
                path.write_text(json.dumps(run_alone(method, name, seed)))
            if path.exists():
                results[method, name, seed] = result = json.loads(path.read_text())
                if TUNED in result:
                    results[TUNED, name, seed] = result | result[TUNED]
    report(results)


if __name__ == "__main__":
    main()
