"""The quality of the clusters beside their peers', as Markdown tables of NMI.

python benchmarks/clustering.py [words] [ablation] [encoder] [--seeds 3] [--vectors FOLDER]
"""

import argparse
from collections import defaultdict
from functools import cache
from hashlib import sha256
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import numpy as np
from clustering_sib import STARTS, peer_counts, sib_clusters
from corpora import load
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import normalized_mutual_info_score as nmi

from swarmtext import SwarmClusterer, Watch
from swarmtext.text.documents import as_documents
from swarmtext.text.encoder import Encoder
from swarmtext.topics import selection
from swarmtext.topics.consensus import first_clustering
from swarmtext.topics.fitness import ClusterContrast
from swarmtext.topics.sample import draw_sample
from swarmtext.topics.settings import TopicOptions, topic_settings

DEVELOPMENT = ["tr11", "wap", "cstr", "complaints-zh", "dmoz-health"]
CONFIRMATION = ["tr12", "tr41", "oh15", "fudan5"]
ENGLISH = ["cstr", "dmoz-health", "banking77-test", "cfpb"]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ROWS = 4000


@cache
def corpus(name):
    documents, labels = load(name, ROWS)
    return documents, labels, len(set(labels))


def words(name, seed):
    documents, labels, k = corpus(name)
    counts = peer_counts(documents)
    known, chosen = (SwarmClusterer(n, random_state=seed).fit(documents) for n in (k, None))
    kmeans = KMeans(k, n_init=STARTS, random_state=seed).fit(TfidfTransformer(sublinear_tf=True).fit_transform(counts))
    return {
        "TF-IDF, K-means++": nmi(labels, kmeans.labels_),
        "sIB": nmi(labels, sib_clusters(counts, k, seed)),
        "swarmtext": nmi(labels, known.labels_),
        "swarmtext, k chosen": nmi(labels, chosen.labels_),
        "classes": k,
        "k chosen": chosen.summary_["k"],
        "share of terms kept": known.summary_["terms_kept"] / known.summary_["terms_total"],
    }


def ablation(name, seed):
    """Each way of finding masks follows the same first vote, and is scored by the second vote that it leads to."""
    documents, labels, k = corpus(name)
    settings, rng = topic_settings(TopicOptions(k, backend="cpu", random_state=seed)), np.random.default_rng([seed, 1])
    sample = draw_sample(as_documents(documents), settings)
    first = first_clustering(sample.weights[sample.fitted], None, settings, Watch())
    consensus = first.consensus
    found, result = selection.search_masks(consensus.weights, first.gains, first.labels, first.start, settings, Watch())
    fitness = ClusterContrast(consensus.weights, first.labels, settings.backend)

    def best_drawn(draw):
        batches = result.history[-1].evaluations // len(first.start)
        masks = np.concatenate([draw() for _ in range(batches)])
        return masks[np.argsort(np.concatenate([fitness(part) for part in np.split(masks, batches)]))[-len(found) :]]

    voters = {
        "mayfly": found,
        "its starting masks": first.start[: len(found)],
        "best of as many starting masks": best_drawn(
            lambda: selection.starting_masks(first.gains, len(first.start), rng)
        ),
        "best of as many random masks": best_drawn(lambda: rng.permuted(first.start, axis=1)),
    }
    truth = labels[sample.rows[sample.fitted]]
    return {
        way: nmi(truth, consensus.clusters(consensus.points(consensus.views(masks, k), k), k))
        for way, masks in voters.items()
    }


def encoder(name, seed):
    documents, labels, k = corpus(name)
    vectors = Encoder(ENCODER).encode(documents)
    return {
        "encoder, K-means++": nmi(labels, KMeans(k, n_init=STARTS, random_state=seed).fit_predict(vectors)),
        "swarmtext with the encoder": nmi(
            labels, SwarmClusterer(k, encoder=ENCODER, random_state=seed).fit_predict(documents)
        ),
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
    """For each row of the table, an array of shape (corpora, seeds)."""
    values = defaultdict(list)
    for name in names:
        for seed in range(seeds):
            for row, value in study(name, seed).items():
                values[row].append(value)
    return {row: np.reshape(cells, (len(names), seeds)) for row, cells in values.items()}


def print_table(results, names, groups):
    print("\n| |", " | ".join([*names, *groups]), "|\n" + "|---" * (len(names) + len(groups) + 1) + "|")
    for row, cells in results.items():
        means = [*cells.mean(axis=1), *(cells[part].mean() for part in groups.values())]
        print(f"| {row} |", " | ".join(f"{mean:.3f}" if mean < 1 else f"{mean:.1f}" for mean in means), "|", flush=True)


def print_differences(results, groups):
    print("\n| The mayfly's gain over |", " | ".join(groups), "|\n" + "|---" * (len(groups) + 1) + "|")
    for row in list(results)[1:]:
        by_seed = [(results["mayfly"] - results[row])[part].mean(axis=0) for part in groups.values()]
        cells = [f"{gain.mean():+.3f} ± {stats.t.ppf(0.975, len(gain) - 1) * stats.sem(gain):.3f}" for gain in by_seed]
        print(f"| {row} |", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["words", "ablation", "encoder"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--vectors", help="a folder that keeps the encoder's vectors between runs")
    options = parser.parse_args()
    nine, split = DEVELOPMENT + CONFIRMATION, len(DEVELOPMENT)
    groups = {"development": slice(split), "confirmation": slice(split, None), "mean": slice(None)}
    if "words" in options.studies:
        print_table(measure(words, nine, options.seeds), nine, groups)
    if "ablation" in options.studies:
        results = measure(ablation, nine, options.seeds)
        print_table(results, nine, groups)
        print_differences(results, groups)
    if "encoder" in options.studies:
        with encoding_once(options.vectors or mkdtemp()):
            print_table(measure(encoder, ENGLISH, options.seeds), ENGLISH, {"mean": slice(None)})


if __name__ == "__main__":
    main()
