"""How well known incidents are found, as Markdown tables.

python benchmarks/incidents.py [hotline] [planted] [shuffled] [--seeds 3]
"""

import argparse
from functools import cache

import numpy as np
from corpora import load, path_of
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.feature_extraction.text import TfidfVectorizer

from swarmtext import SwarmClusterer, read_corpus
from swarmtext.jobs.dates import corpus_dates
from swarmtext.text.documents import TermCounts, as_documents
from swarmtext.text.words import Analyzer

FIRST, ROWS, SIZES = 20, 4000, (8, 16, 32)
# Each is the corpus that gives the small classes, and the one that they are planted in.
DEVELOPMENT = [
    ("banking77-train", "dmoz-health"),
    ("banking77-train", "cfpb"),
    ("shopping-zh", "thucnews-titles"),
    ("tr11", "tr11"),
    ("tr12", "tr12"),
]
CONFIRMATION = [
    ("banking77-test", "it-tickets"),
    ("banking77-test", "cstr"),
    ("hotline subjects", "thucnews-titles"),
    ("hotline subjects", "shopping-zh"),
    ("hotline-zh", "fudan5"),
    ("tr41", "tr41"),
    ("oh15", "oh15"),
]
SHUFFLED = ["hotline-zh", "dmoz-health", "banking77-train", "thucnews-titles", "tr11"]
SHUFFLED += ["it-tickets", "cfpb", "shopping-zh", "fudan5", "wap"]  # for confirmation


@cache
def hotline(*columns):
    return read_corpus(path_of("hotline-zh"), text=columns or ["subject", "text"])


@cache
def corpus(name):
    if not name.startswith("hotline"):
        return load(name)
    messages = hotline("subject") if name == "hotline subjects" else hotline()
    return messages.texts, np.array(messages.column("known incident"))


def take(documents, rows):
    return documents.take(rows) if isinstance(documents, TermCounts) else [documents[row] for row in rows]


def incidents(documents, seed, **reporters):
    """They do not depend on the topics, so the topics get the least search."""
    model = SwarmClusterer(2, population=4, iterations=1, random_state=seed).fit(documents, **reporters)
    return [incident["rows"] for incident in model.incidents_]


def best_matches(groups, truth):
    """For each known class: the best F1 of any group, and that group's rank."""
    for name in sorted(set(truth) - {""}):
        known = truth == name
        scores = [2 * known[rows].sum() / (known.sum() + len(rows)) for rows in groups] or [0]
        yield max(scores), int(np.argmax(scores)) + 1


def mean_f1(groups, truth):
    return np.mean([f1 for f1, _ in best_matches(groups, truth)])


def exact_linkage(texts, authors):
    """Quadratic, on words and the opening's characters, cut at 0.1 and ranked by authors times root tightness."""
    words = TfidfVectorizer(analyzer=Analyzer().tokens, max_df=0.05, sublinear_tf=True).fit_transform(texts)
    openings = TfidfVectorizer(analyzer="char", ngram_range=(2, 3), max_df=0.05).fit_transform(t[:40] for t in texts)
    similarity = (words @ words.T + openings @ openings.T).toarray() / 2
    labels = fcluster(linkage(squareform(np.maximum(1 - similarity, 0), checks=False), "average"), 0.9, "distance")

    def score(rows):
        return len({authors[row] for row in rows}) * squareform(similarity[rows][:, rows], checks=False).mean() ** 0.5

    return sorted((rows for rows in members(labels) if len(rows) >= 4), key=score, reverse=True)


def members(labels):
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def hotline_table(seeds):
    """A seed also orders the rows, since incidents draw nothing at random."""
    messages, results = hotline(), {}
    columns = messages.texts, messages.column("author"), corpus_dates(messages, "date", None), hotline("text").texts
    for seed in range(seeds):
        order = np.random.default_rng(seed).permutation(len(messages.texts))
        texts, authors, dates, bodies = (take(column, order) for column in columns)
        truth = corpus("hotline-zh")[1][order]
        found = {
            "`--group` and `--date`": incidents(texts, seed, groups=authors, dates=dates),
            "The same, without the subjects": incidents(bodies, seed, groups=authors, dates=dates),
            "`--date` alone": incidents(texts, seed, dates=dates),
            "`--group` alone": incidents(texts, seed, groups=authors),
            "Neither": incidents(texts, seed),
            "Exact average linkage, by authors": exact_linkage(texts, authors),
            "Topics at k = 100, by size": members(SwarmClusterer(100, random_state=seed).fit(texts).labels_),
        }
        for name, groups in found.items():
            ranks = [rank for _, rank in best_matches(groups, truth)]
            figures = sum(rank <= FIRST for rank in ranks), max(ranks), mean_f1(groups[:FIRST], truth)
            results.setdefault(name, []).append((*figures, mean_f1(groups, truth)))
    print(f"\n| | Among the first {FIRST} | Worst rank | F1, first {FIRST} | F1, all |\n|---|---|---|---|---|")
    for name, runs in results.items():
        print("| {} | {:.1f} | {:.0f} | {:.2f} | {:.2f} |".format(name, *np.mean(runs, axis=0)), flush=True)


def plant(guest, host, seed):
    """Three classes of the guest, cut to a few rows, among the host's rows of other classes."""
    rng, (guests, classes), (hosts, others) = np.random.default_rng(seed), corpus(guest), corpus(host)
    planted, names = [], rng.permutation(sorted(set(classes) - {""})).tolist()
    for size in sorted(SIZES, reverse=True):
        names.remove(name := next(name for name in names if (classes == name).sum() >= size))
        planted += rng.permutation(np.flatnonzero(classes == name))[:size].tolist()
    rest = rng.permutation(np.flatnonzero(~np.isin(others, classes[planted])))[:ROWS].tolist()
    documents = take(hosts, rest + planted) if guest == host else take(hosts, rest) + take(guests, planted)
    return documents, np.array([""] * len(rest) + classes[planted].tolist())


def planted_table(seeds):
    print(f"\n| Classes of | Planted in | Role | F1, first {FIRST} | F1, all |\n|---|---|---|---|---|")
    for pair in DEVELOPMENT + CONFIRMATION:
        scores = []
        for seed in range(seeds):
            documents, truth = plant(*pair, seed)
            groups = incidents(documents, seed)
            scores.append((mean_f1(groups[:FIRST], truth), mean_f1(groups, truth)))
        role = "development" if pair in DEVELOPMENT else "confirmation"
        print("| {} | {} | {} | {:.2f} | {:.2f} |".format(*pair, role, *np.mean(scores, axis=0)), flush=True)


def shuffle_words(documents, rng):
    """Every document keeps its length, and every word its number of uses."""
    if isinstance(documents, TermCounts):
        entries = documents.matrix.tocoo()
        rows, columns = (np.repeat(each, entries.data.astype(int)) for each in (entries.row, entries.col))
        counts = sparse.csr_matrix((np.ones(len(rows), np.float32), (rows, rng.permutation(columns))), entries.shape)
        return TermCounts(counts, documents.terms)
    tokens = as_documents(documents).analyzed(Analyzer()).tokens
    return [" ".join(take(tokens.words, ids)) for ids in np.split(rng.permutation(tokens.ids), tokens.offsets[1:-1])]


def shuffled_table(seeds):
    print("\n| | Rows | Incidents | With shuffled words, at most |\n|---|---|---|---|")
    for name in SHUFFLED:
        documents = corpus(name)[0]
        shuffled = (incidents(shuffle_words(documents, np.random.default_rng(seed)), seed) for seed in range(seeds))
        counts = len(documents), len(incidents(documents, 0)), max(map(len, shuffled))
        print("| {} | {:,} | {:,} | {:,} |".format(name, *counts), flush=True)


def main():
    tables = {"hotline": hotline_table, "planted": planted_table, "shuffled": shuffled_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    for name in options.tables:
        tables[name](options.seeds)


if __name__ == "__main__":
    main()
