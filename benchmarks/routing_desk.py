"""What a desk asks of a router, beside a tuned LinearSVC on the same splits. Prints Markdown tables.

python benchmarks/routing_desk.py [routed] [withheld] [sets] [levels]
"""

import argparse
import csv
import warnings

import numpy as np
import routing_peers as peers
from corpora import COLUMNS, path_of
from figures import print_table
from routing import CORPORA, HELD_OUT, PRECISION, SEEDS, corpus, split
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from swarmtext import SwarmClassifier, read_corpus
from swarmtext.jobs.drift import off_topic
from swarmtext.routing.confidence import fit_thresholds
from swarmtext.routing.model import UNFAMILIAR

TICKET_ROWS, TICKET_PRECISION = 2000, 0.9
TICKETS = {"it-tickets, all other rows": True, "it-tickets, without repeats of a training text": False}
WITHHELD_CORPORA = ["fudan5", "complaints-zh", "banking77-train", "thucnews-titles"]


def parted(texts, labels, seed, training_rows=None, repeats=False):
    """Without `repeats`, a new text never repeats a training text."""
    order = np.random.default_rng(seed).permutation(len(texts))
    train, test = np.split(order, [training_rows or int((1 - HELD_OUT) * len(order))])
    test = test[repeats | ~np.isin(texts[test], texts[train])]
    return texts[train], labels[train], texts[test], labels[test]


def over_seeds(measure, *given):
    return np.nanmean([measure(*given, seed) for seed in SEEDS], axis=0)


def figures(values):
    return [f"{value:.3f}" for value in values]


def linear_routing(train, labels, test, precision, seed):
    """Routed by the lead of the top class, from a threshold that our own rule sets on ten folds."""
    fitted, unseen = peers.tf_idf(train, test, characters=True)
    model = peers.tuned(LinearSVC(tol=1e-2, random_state=seed), peers.STRENGTHS, fitted, labels, seed)

    def answers(rows):
        second, top = np.sort(model.decision_function(rows), axis=1)[:, -2:].T
        return model.predict(rows), top - second

    predicted, lead = answers(unseen)
    held_lead, right = np.empty(len(labels)), np.empty(len(labels), bool)
    copies = np.unique(train, return_inverse=True)[1]
    fold = np.random.default_rng(seed).integers(10, size=len(train))[copies]
    for held in (fold == number for number in range(10)):
        model.fit(fitted[~held], labels[~held])
        given, held_lead[held] = answers(fitted[held])
        right[held] = given == labels[held]
    threshold = fit_thresholds(held_lead, right, copies, np.ones(len(right), bool)).reaching(precision)[0]
    return predicted, lead >= (np.inf if threshold is None else threshold)


def routed_scores(name, seed):
    is_tickets = name in TICKETS
    parts = parted(*corpus("it-tickets"), seed, TICKET_ROWS, TICKETS[name]) if is_tickets else split(name, seed)
    train, labels, test, truth = parts
    precision, scores = TICKET_PRECISION if is_tickets else PRECISION, []
    routing = SwarmClassifier(precision=precision, random_state=seed).fit(train, labels).route(test)
    ours = np.array(routing.predicted), np.array(routing.review) == ""
    for predicted, routed in (ours, linear_routing(train, labels, test, precision, seed)):
        right = (predicted == truth)[routed]
        scores += [routed.mean(), right.mean() if len(right) else np.nan, f1_score(truth, predicted, average="macro")]
    return scores


def routed():
    scores = {name: over_seeds(routed_scores, name) for name in [*TICKETS, *CORPORA]}
    scores["mean of the six"] = np.nanmean([scores[name] for name in CORPORA], axis=0)
    header = [f"{who}: {what}" for who in ("swarmtext", "LinearSVC") for what in ("routed", "precision", "macro-F1")]
    print_table(["", *header], ([name, *figures(values)] for name, values in scores.items()))


def withheld_scores(name, seed):
    train, labels, test, truth = split(name, seed)
    classes = np.unique(labels)
    kept = ~np.isin(labels, np.random.default_rng(seed).permutation(classes)[: round(len(classes) / 5)])
    model, new = SwarmClassifier(random_state=seed).fit(train[kept], labels[kept]), ~np.isin(truth, labels[kept])
    routing, router = model.route(test), model.model_.at_precision(PRECISION)
    marked, untypical = np.array(routing.review) == UNFAMILIAR, np.array(routing.untypical)
    reviewed = np.array(router.route(*model._to_predict(test)).review) != ""
    mixed, known = (
        off_topic(router, rows.sum(), untypical[rows].sum(), marked[rows].sum()) for rows in (new | True, ~new)
    )
    shares = marked[new], marked[~new], reviewed[new], new
    return [*map(np.mean, shares), mixed.share, bool(mixed.warning), known.share, bool(known.warning)]


def withheld():
    scores = {name: over_seeds(withheld_scores, name) for name in WITHHELD_CORPORA}
    scores["mean"] = np.mean(list(scores.values()), axis=0)
    scores["dmoz-health"] = over_seeds(withheld_scores, "dmoz-health")
    header = ["caught", "others marked", f"caught at {PRECISION}", "off topic", "estimated", "warned"]
    header += ["estimated with none", "warned with none"]
    print_table(["", *header], ([name, *figures(values)] for name, values in scores.items()))


def set_scores(seed):
    with path_of("nlupp-banking").open(encoding="utf-8", newline="") as file:
        rows = [(row["text"], row["label"].split("; ")) for row in csv.DictReader(file) if row["label"]]
    texts, sets = (np.fromiter(column, object) for column in zip(*rows, strict=True))
    train, labels, test, truth = parted(texts, sets, seed)
    marks, (fitted, unseen) = MultiLabelBinarizer().fit(sets).transform, peers.tf_idf(train, test, characters=True)
    grid = {"estimator__C": peers.STRENGTHS, "estimator__class_weight": [None, "balanced"]}
    peer, folds = OneVsRestClassifier(LinearSVC(tol=1e-2, random_state=seed)), KFold(3, shuffle=True, random_state=seed)
    theirs = GridSearchCV(peer, grid, scoring="f1_micro", cv=folds).fit(fitted, marks(labels)).predict(unseen)
    ours, truth = marks(SwarmClassifier(random_state=seed).fit(train, labels).predict(test)), marks(truth)
    return [[f1_score(truth, given, average="micro"), (given == truth).all(axis=1).mean()] for given in (ours, theirs)]


def sets():
    lines = zip(["swarmtext", "LinearSVC"], over_seeds(set_scores), strict=True)
    print_table(["nlupp-banking", "micro-F1", "whole sets right"], ([name, *figures(own)] for name, own in lines))


def level_scores(seed):
    table = read_corpus(path_of("cfpb"), **COLUMNS["cfpb"])
    texts, paths = np.array(table.texts, object), np.array([table.column("Product"), table.column("Issue")], object).T
    train, labels, test, truth = parted(texts[texts != ""], paths[texts != ""], seed)

    def answers(labels):
        return SwarmClassifier(random_state=seed).fit(train, labels).predict(test)

    joined = [path.split("|") for path in answers(labels[:, 0] + "|" + labels[:, 1])]
    ways = answers(labels), np.column_stack([answers(level) for level in labels.T]), np.array(joined)
    return [[(given == truth).all(axis=1).mean(), (given == truth)[:, 0].mean()] for given in ways]


def levels():
    lines = zip(["levels", "two routers", "the joined label"], over_seeds(level_scores), strict=True)
    print_table(["cfpb", "paths right", "products right"], ([name, *figures(own)] for name, own in lines))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (routed, withheld, sets, levels)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", choices=[[], *studies])
    warnings.simplefilter("ignore")
    for name in parser.parse_args().studies or studies:
        studies[name]()
