"""The quality of the clusters beside their peers', as Markdown tables of NMI.

python benchmarks/clustering.py [words] [search] [k] [encoder] [--seeds 3] [--vectors FOLDER]
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import numpy as np
from clustering_sib import STARTS, peer_counts, sib_clusters
from corpora import load
from figures import print_table
from scipy import optimize, stats
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score as nmi

from swarmtext import Optimizer, SwarmClusterer, Watch
from swarmtext.engine.optimizers.registry import find_optimizer
from swarmtext.text.documents import as_documents
from swarmtext.text.encoder import Encoder
from swarmtext.text.fitting import fit_text
from swarmtext.topics import merging, rule
from swarmtext.topics.consensus import lay_out
from swarmtext.topics.graph import by_cosine, links_between
from swarmtext.topics.sample import draw_sample
from swarmtext.topics.settings import TopicOptions, topic_settings

NINE = ["tr11", "wap", "cstr", "complaints-zh", "dmoz-health", "tr12", "tr41", "oh15", "fudan5"]
ADDED = ["thucnews-titles", "banking77-train", "shopping-zh", "it-tickets"]
UNEQUAL = ", unequal"
RESAMPLED = [name + UNEQUAL for name in ["wap", "complaints-zh", "dmoz-health", "oh15", "fudan5", *ADDED[:3]]]
# These played no part in any choice.
CONFIRMATION = ["banking77-test", *(name + UNEQUAL for name in ["tr11", "tr12", "tr41", "cstr", "cfpb"])]
GROUPS = {"the nine": NINE, "the wider benchmark": NINE + ADDED + RESAMPLED, "confirmation": CONFIRMATION}
ENGLISH = ["cstr", "dmoz-health", "banking77-test", "cfpb", "it-tickets"]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ROWS, HEADLINES = 4000, 10_000


loaded = cache(load)


def corpus(name, seed):
    if name.endswith(UNEQUAL):
        documents, labels = loaded(name.removesuffix(UNEQUAL))
        rows = unequal_rows(labels, np.random.default_rng(seed))
        documents, labels = as_documents(documents).take(rows), labels[rows]
    else:
        documents, labels = loaded(name, HEADLINES if name == "thucnews-titles" else ROWS)
    return as_documents(documents), labels, len(set(labels))


def unequal_rows(labels, rng):
    """Of the ten largest classes, the first gets half of the rows and the last 1%, with a smooth fall between."""
    classes = sorted((np.flatnonzero(labels == name) for name in rng.permutation(np.unique(labels))), key=len)[::-1][
        :10
    ]

    def shares(power):
        return 0.01 * 50 ** (np.linspace(1, 0, len(classes)) ** power)

    wanted = shares(optimize.brentq(lambda power: shares(power).sum() - 1, 0.05, 20))
    sizes = wanted * min(ROWS, *(len(rows) / share for rows, share in zip(classes, wanted, strict=True)))
    drawn = (rng.permutation(rows)[: max(1, round(size))] for rows, size in zip(classes, sizes, strict=True))
    return np.sort(np.concatenate(list(drawn)))


def words(name, seed):
    documents, labels, k = corpus(name, seed)
    counts = peer_counts(documents)
    known, chosen = (SwarmClusterer(n, random_state=seed).fit(documents) for n in (k, None))
    with patch.object(rule, "KEPT_SHARE", 0.1):
        tenth = SwarmClusterer(k, random_state=seed).fit_predict(documents)
    kmeans = KMeans(k, n_init=STARTS, random_state=seed).fit(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
    return {
        "TF-IDF, K-means++": nmi(labels, kmeans.labels_),
        "sIB": nmi(labels, sib_clusters(counts, k, seed)),
        "swarmtext": nmi(labels, known.labels_),
        "with a tenth of the terms": nmi(labels, tenth),
        "with k chosen": nmi(labels, chosen.labels_),
        "classes": k,
        "k chosen": chosen.summary_["k"],
        "terms kept": known.summary_["terms_kept"] / known.summary_["terms_total"],
        "marked": known.model_.review_rate,
    }


def search(name, seed):
    """Every way starts from the same positions. All but K-means++ join the same small clusters."""
    documents, labels, k = corpus(name, seed)
    settings, rng = topic_settings(TopicOptions(k, backend="cpu", random_state=seed)), np.random.default_rng([seed, 1])
    sample = draw_sample(documents, replace(settings, text=fit_text(documents, settings.text)[0]))
    layout = lay_out(sample.balanced_weights(), None, sample.copies, settings, Watch())
    consensus, truth = layout.consensus, labels[sample.rows[sample.fitted]]
    points = consensus.with_word_models(layout.points, k)
    pieces = consensus.pieces(points, k)
    links = links_between(by_cosine(consensus.links, points, settings.backend), pieces, sample.copies)
    tree = merging.Tree(links, settings.backend)

    def drawing(draw):
        methods = {"prepare": lambda _: None, "ask": lambda self: draw(self.start), "tell": lambda *_: None}
        return {"optimizer": type("Drawn", (Optimizer,), methods)}

    ways = {
        "mayfly": {},
        "its start": {"iterations": 1},
        "as many starting cuts": drawing(lambda start: merging.starting_cuts(tree, k, len(start), rng)),
        "as many random cuts": drawing(lambda start: rng.permuted(start, axis=1)),
        "genetic algorithm": {"optimizer": find_optimizer("genetic", True)},
    }
    scores = {}
    for way, changes in ways.items():
        own = replace(settings, swarm=replace(settings.swarm, **changes))
        topics, _ = merging.search_merges(links, k, np.random.default_rng(seed), own, Watch())
        scores[way] = nmi(truth, consensus.refined_topics(points, topics[pieces]))
    return scores | {"K-means++ at k": nmi(truth, consensus.clusters(points, k))}


def steadiness(name, seed):
    """No seed moves k, so this leaves out a random tenth of the rows."""
    documents = corpus(name, 0)[0]
    rows = np.sort(np.random.default_rng(seed).permutation(len(documents))[len(documents) // 10 :])
    return {"k": SwarmClusterer(random_state=seed).fit(documents.take(rows)).summary_["k"]}


def encoder(name, seed):
    from bertopic import BERTopic

    documents, labels, k = corpus(name, seed)
    vectors, peer = Encoder(ENCODER).encode(documents.texts), BERTopic(hdbscan_model=KMeans(k, random_state=seed))
    peer.umap_model.random_state = seed
    return {
        "encoder, K-means++": nmi(labels, KMeans(k, n_init=STARTS, random_state=seed).fit_predict(vectors)),
        "BERTopic with K-means": nmi(labels, peer.fit_transform(documents.texts, vectors)[0]),
        "swarmtext": nmi(labels, SwarmClusterer(k, encoder=ENCODER, random_state=seed).fit_predict(documents)),
    }


def encoding_once(folder):
    """The encoder takes minutes and has no seed, so keep each text's vector."""
    encode, path = Encoder.encode, Path(folder) / "vectors.npz"
    known = {}
    if path.exists():
        with np.load(path) as stored:
            known = dict(zip(stored["keys"].tolist(), stored["vectors"], strict=True))

    def remembered(view, texts, *device):
        keys = [sha256(text.encode()).hexdigest() for text in texts]
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in known}:
            known.update(zip(new, encode(view, list(new.values()), *device), strict=True))
            np.savez(path, keys=list(known), vectors=list(known.values()))
        return np.array([known[key] for key in keys])

    return patch.object(Encoder, "encode", remembered)


def measure(study, names, seeds):
    """For each column of the table, each corpus's values by seed."""
    values = defaultdict(lambda: defaultdict(list))
    for name in names:
        for seed in range(seeds):
            for column, value in study(name, seed).items():
                values[column][name].append(value)
    return values


def print_means(results, groups):
    def cells(names):
        means = (np.mean([column[name] for name in names]) for column in results.values())
        return [f"{mean:.3f}" if mean < 1 else f"{mean:.1f}" for mean in means]

    lines = {name: [name] for name in next(iter(results.values()))} | {
        f"**{title}**": groups[title] for title in groups
    }
    print_table(["", *results], ([title, *cells(names)] for title, names in lines.items()))


def print_gains(results):
    def gain(way, names):
        by_seed = np.mean([np.subtract(results["mayfly"][name], results[way][name]) for name in names], axis=0)
        return f"{by_seed.mean():+.3f} ± {stats.t.ppf(0.975, len(by_seed) - 1) * stats.sem(by_seed):.3f}"

    lines = ([way, *(gain(way, names) for names in GROUPS.values())] for way in list(results)[1:])
    print_table(["The mayfly's gain over", *GROUPS], lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["words", "search", "k", "encoder"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--vectors", help="a folder that keeps the encoder's vectors between runs")
    options, names = parser.parse_args(), NINE + ADDED + RESAMPLED + CONFIRMATION
    if "words" in options.studies:
        print_means(measure(words, names, options.seeds), GROUPS)
    if "search" in options.studies:
        print_gains(measure(search, names, options.seeds))
    if "k" in options.studies:
        chosen = measure(steadiness, NINE + ADDED, options.seeds)["k"]
        print_table(["", "k"], ([name, ", ".join(map(str, ks))] for name, ks in chosen.items()))
    if "encoder" in options.studies:
        with encoding_once(options.vectors or mkdtemp()):
            print_means(measure(encoder, ENGLISH, options.seeds), {"mean": ENGLISH})


if __name__ == "__main__":
    main()
