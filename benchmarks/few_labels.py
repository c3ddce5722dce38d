"""From no labels to a router, with the corpora's own labels as the answers. Prints Markdown tables.

    python benchmarks/few_labels.py [--sizes N ...] [--corpora NAME ...] [--encoder] [--keep FOLDER]

With --keep, finished runs and sentence vectors are stored there and are not repeated. Run it in a git checkout, from
which it takes release 0.2.0.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import routing_peers as peers
from corpora import load
from figures import print_table
from routing import SEEDS, remember_vectors
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

from swarmtext import SwarmClassifier
from swarmtext.backends import choose_backend
from swarmtext.files.writers.tables import write_table
from swarmtext.routing.suggesting import TYPICAL, Advisor
from swarmtext.text.documents import as_documents
from swarmtext.text.encoder import Encoder
from swarmtext.text.settings import TextOptions, resolve_text

FOUR = ["complaints-zh", "cfpb", "dmoz-health", "thucnews-titles"]
OTHERS = ["banking77-train", "it-tickets", "shopping-zh"]
CONFIRMATION = ["fudan5", "wap", "tr41", "oh15"]  # these played no part in the design of the guesses or the choice
SIZES, HEADLINE, ROUND, PRECISION = [50, 100, 200, 400, 800], 200, 25, 0.9
POOL_ROWS, NEW_ROWS, RELEASE = 3000, 1500, "6e81a5d"
OURS, RELEASED = "suggested", "0.2.0, random"

loaded = cache(load)


def split(name, seed):
    """A pool and its labels, then new rows that repeat none of it."""
    texts, labels = loaded(name)
    documents, order = as_documents(texts), np.random.default_rng(seed).permutation(len(labels))
    new, pool = np.split(order, [min(NEW_ROWS, int(0.3 * len(order)))])
    pool = pool[:POOL_ROWS]
    new = new[~np.isin(documents.take(new).fingerprints(), documents.take(pool).fingerprints())]
    return documents.take(pool), labels[pool], documents.take(new), labels[new]


def trained(pool, labels, known, new, truth, seed, encoder):
    cells = np.full(len(labels), "", object)
    cells[known] = labels[known]
    router = SwarmClassifier(precision=PRECISION, encoder=encoder, random_state=seed).fit(pool, cells)
    routing = router.route(new)
    routed, right = np.array(routing.review) == "", np.array(routing.predicted) == truth
    return scores(routing.predicted, truth) | {
        "reported": router.summary_["scores"]["accuracy"],
        "routed": routed.mean(),
        "routed right": (routed & right).mean(),
        "pool used": bool(router.summary_["unlabelled"]),
    }


def scores(predicted, truth):
    return {"accuracy": np.mean(np.array(predicted) == truth), "macro_f1": f1_score(truth, predicted, average="macro")}


def suggested(pool, labels, new, truth, seed, encoder, sizes):
    text, given = resolve_text(TextOptions(encoder=encoder), "default"), {}
    advisor = Advisor(pool, np.empty(0, int), np.arange(len(pool)), text, choose_backend("cpu"))
    for size in sizes:
        while chosen := advisor.choose(
            min(ROUND if given else TYPICAL, size - len(given)), given, advisor.opinion(given), seed=seed
        ):
            given |= dict(zip(chosen, labels[advisor.rows[chosen]].tolist(), strict=True))
        estimate = advisor.estimate(advisor.opinion(given))
        page = {"page": estimate["accuracy"], "levelled off": estimate["levelled_off"]}
        yield trained(pool, labels, advisor.rows[list(given)], new, truth, seed, encoder) | page


def random_with_pool(pool, labels, new, truth, seed, encoder, sizes):
    return (trained(pool, labels, slice(size), new, truth, seed, encoder) for size in sizes)


def random_alone(pool, labels, new, truth, seed, encoder, sizes):
    parts = (np.arange(min(size, len(labels))) for size in sizes)
    return (trained(pool.take(rows), labels[rows], slice(None), new, truth, seed, encoder) for rows in parts)


def uncertainty(pool, labels, new, truth, seed, encoder, sizes):
    """It starts from random rows, and adds those of least margin. At each size it is tuned, as in routing.py."""
    if encoder:
        rows, unseen = (Encoder(encoder).encode(each.texts) for each in (pool, new))
    elif pool.are_counts:
        weighting = TfidfTransformer(sublinear_tf=True).fit(pool.matrix)
        rows, unseen = (weighting.transform(each.matrix) for each in (pool, new))
    else:
        rows, unseen = peers.tf_idf(pool.texts, new.texts, characters=True)
    known, model = list(range(TYPICAL)), LinearSVC(tol=1e-2, random_state=seed)
    for size in sizes:
        while len(known) < min(size, len(labels)):
            second, top = np.sort(model.fit(rows[known], labels[known]).decision_function(rows))[:, -2:].T
            top[known] = np.inf
            known += np.argsort(top - second)[: min(ROUND, len(labels) - len(known))].tolist()
        yield scores(peers.tuned(model, peers.STRENGTHS, rows[known], labels[known], seed).predict(unseen), truth)


def released(pool, labels, new, truth, seed, encoder, sizes):
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "swarmtext"], cwd=Path(__file__).parents[1])
        subprocess.run(["tar", "x"], input=archive, cwd=folder, check=True)
        write_table(Path(folder, "new.csv"), ["text"], ([text] for text in new.texts))
        for size in sizes:
            write_table(Path(folder, "known.csv"), ["text", "label"], zip(pool.texts, labels[:size], strict=False))
            for words in (f"train known.csv --seed {seed} --out run", "predict run new.csv --out routed.csv"):
                command = [sys.executable, "-m", "swarmtext", *words.split(), "--force"]
                subprocess.run(command, cwd=folder, check=True, capture_output=True)
            with Path(folder, "routed.csv").open(encoding="utf-8-sig", newline="") as file:
                yield scores([row["predicted"] for row in csv.DictReader(file)], truth)


METHODS = {
    OURS: suggested,
    "random, with the other rows": random_with_pool,
    "random alone": random_alone,
    "LinearSVC, uncertainty sampling": uncertainty,
    RELEASED: released,
}


def run(method, name, seed, sizes, has_encoder):
    pool, *rest = split(name, seed)
    if method == RELEASED:
        sizes = [] if pool.are_counts or has_encoder else [HEADLINE]
    encoder = peers.encoder_for(pool.texts) if has_encoder else None
    return dict(zip(map(str, sizes), METHODS[method](pool, *rest, seed, encoder, sizes), strict=False))


def report(results, corpora, sizes):
    def runs(method, names, size):
        found = (results[method, name, seed].get(str(size)) for name, seed in product(names, SEEDS))
        return list(filter(None, found))

    def mean(key, own):
        return np.mean([each[key] for each in own]) if own else np.nan

    def cell(method, names, size):
        own = runs(method, names, size)
        return f"{100 * mean('accuracy', own):.1f}, {100 * mean('macro_f1', own):.1f}" if own else ""

    four = [name for name in corpora if name in FOUR]
    lines = {name: [name] for name in corpora} | {"**the first four**": four}
    table = ([title, *(cell(method, names, HEADLINE) for method in METHODS)] for title, names in lines.items())
    print_table([f"{HEADLINE} labels", *METHODS], table)
    print_table(
        ["The first four", *map(str, sizes)], ([each, *(cell(each, four, n) for n in sizes)] for each in METHODS)
    )
    facts = {key: [mean(key, runs(OURS, corpora, size)) for size in sizes] for key in runs(OURS, corpora, sizes[0])[0]}
    facts["precision"] = np.divide(facts.pop("routed right"), np.maximum(facts["routed"], 1e-9))
    print_table(["Pooled", *map(str, sizes)], ([key, *(f"{each:.3f}" for each in own)] for key, own in facts.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--corpora", nargs="+")
    parser.add_argument("--encoder", action="store_true")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    corpora = options.corpora or (FOUR if options.encoder else FOUR + OTHERS + CONFIRMATION)
    with tempfile.TemporaryDirectory() as scratch:
        folder, results = options.keep or Path(scratch), {}
        folder.mkdir(parents=True, exist_ok=True)
        remember_vectors(folder)
        for name, seed, method in product(corpora, SEEDS, METHODS):
            path = folder / f"{method} on {name} {seed} {options.sizes} {options.encoder}.json"
            if not path.exists():
                path.write_text(json.dumps(run(method, name, seed, options.sizes, options.encoder)))
            results[method, name, seed] = json.loads(path.read_text())
    report(results, corpora, options.sizes)


if __name__ == "__main__":
    main()
