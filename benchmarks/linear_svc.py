"""A user's script in place of `train`: a `LinearSVC` on words, tuned over ten settings in three folds.

python benchmarks/linear_svc.py FILE.csv MODEL WORKERS
"""

import csv
import sys
from pathlib import Path

from joblib import dump, parallel_config
from routing_peers import STRENGTHS, tuned, words
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

if __name__ == "__main__":
    csv.field_size_limit(2**30)
    with Path(sys.argv[1]).open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    texts, labels = zip(*rows, strict=True)
    vectorizer = TfidfVectorizer(analyzer=words, sublinear_tf=True)
    with parallel_config("multiprocessing", n_jobs=int(sys.argv[3])):
        model = tuned(LinearSVC(tol=1e-2, random_state=0), STRENGTHS, vectorizer.fit_transform(texts), labels, 0)
    dump((vectorizer, model), sys.argv[2])
