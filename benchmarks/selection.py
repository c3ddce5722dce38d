"""Selection with labels, beside its peers. Prints Markdown tables.

    python benchmarks/selection.py [terms] [numbers] [--seeds 10]

The numbers need `pip install sklearn-genetic-opt`.
"""

import argparse
import random
import time

import numpy as np
from corpora import load, word_weights
from figures import print_table
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import chi2
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from swarmtext import MayflySelector

DEVELOPMENT = ["wap", "oh15", "complaints-zh", "dmoz-health"]
CONFIRMATION = ["tr41", "cfpb", "fudan5", "thucnews-titles"]
SIZES, MOST_ROWS, KEPT_EACH_ROUND = [25, 50, 100], 2500, 0.8


def split(matrix, labels, seed):
    new, known = np.split(np.random.default_rng(seed).permutation(len(labels)), [int(0.3 * len(labels))])
    return matrix[known], labels[known], matrix[new], labels[new]


def accuracy(columns, known, labels, new, truth):
    return LinearSVC(tol=1e-2, random_state=0).fit(known[:, columns], labels).score(new[:, columns], truth)


def by_mayfly(matrix, labels, size, seed):
    return MayflySelector(n_features=size, random_state=seed).fit(matrix, labels).get_support(indices=True)


def by_elimination(matrix, labels):
    """Recursive elimination by the SVM that will be scored. It drops a fifth each round, so its last steps are fine."""
    kept, found = np.arange(matrix.shape[1]), {}
    while len(kept) > min(SIZES):
        weights = np.square(LinearSVC(tol=1e-2, random_state=0).fit(matrix[:, kept], labels).coef_).sum(axis=0)
        size = max(int(KEPT_EACH_ROUND * len(kept)), *(size for size in SIZES if size < len(kept)))
        found[size] = kept = kept[np.argsort(-weights)[:size]]
    return [found[size] for size in SIZES]


def term_scores(name, seeds):
    """Shape (methods, sizes)."""
    texts, labels = load(name, MOST_ROWS)
    is_counts, runs = hasattr(texts, "matrix"), []
    weights = TfidfTransformer(sublinear_tf=True).fit_transform(texts.matrix) if is_counts else word_weights(texts)
    for seed in range(seeds):
        parts = split(weights, labels, seed)
        ranked = np.argsort(-np.nan_to_num(chi2(*parts[:2])[0]))
        chosen = (
            [by_mayfly(*parts[:2], size, seed) for size in SIZES],
            [ranked[:size] for size in SIZES],
            by_elimination(*parts[:2]),
        )
        runs.append([[accuracy(columns, *parts) for columns in own] for own in chosen])
    return 100 * np.mean(runs, axis=0)


def terms(seeds):
    lines = []
    for title, names in ("Development", DEVELOPMENT), ("Confirmation", CONFIRMATION):
        found = {name: term_scores(name, seeds) for name in names}
        for name, scores in (found | {f"**{title}**": np.mean(list(found.values()), axis=0)}).items():
            leads = (f"{scores[0].mean() - own.mean():+.1f}" for own in scores[1:])
            lines.append([name, *(", ".join(f"{score:.1f}" for score in own) for own in scores), *leads])
    print_table(
        ["25, 50 and 100 terms", "Mayfly", "Chi-squared", "Elimination", "Lead over chi-squared", "Over elimination"],
        lines,
    )


def by_genetic_opt(matrix, labels, size, seed):
    """At its defaults, around the quickest linear model. It draws from Python's own generator."""
    from sklearn_genetic import GAFeatureSelectionCV

    random.seed(seed)
    search = GAFeatureSelectionCV(LinearDiscriminantAnalysis(), max_features=size, scoring="accuracy", verbose=False)
    return np.flatnonzero(search.fit(matrix, labels).support_)


def number_lines(seeds):
    for name, loader, size in ("digits", load_digits, 20), ("breast cancer", load_breast_cancer, 10):
        matrix, labels = loader(return_X_y=True)
        runs = np.empty((2, seeds, 2))
        for method, seed in np.ndindex(2, seeds):
            parts, began = split(StandardScaler().fit_transform(matrix), labels, seed), time.process_time()
            columns = (by_mayfly, by_genetic_opt)[method](*parts[:2], size, seed)
            runs[method, seed] = time.process_time() - began, accuracy(columns, *parts)
        ours, theirs = runs.mean(axis=1)
        yield name, size, f"{100 * ours[1]:.1f}", f"{100 * theirs[1]:.1f}", f"{theirs[0] / ours[0]:,.0f}×"


def numbers(seeds):
    print_table(["", "Features", "Mayfly", "sklearn-genetic-opt", "Ratio of CPU time"], number_lines(seeds))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("studies", nargs="*", default=["terms", "numbers"])
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    for study in options.studies:
        {"terms": terms, "numbers": numbers}[study](options.seeds)


if __name__ == "__main__":
    main()
