"""What a user would pick instead for routing. Each peer is tuned for macro-F1 on the training rows alone."""

import re
import tempfile
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import rjieba
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, KFold, train_test_split
from sklearn.svm import LinearSVC

HAN = re.compile("[\u4e00-\u9fff]")
STRENGTHS = [0.1, 0.3, 1, 3, 10]


def is_chinese(texts):
    return np.mean([bool(HAN.search(text)) for text in texts]) > 0.5


def encoder_for(texts):
    name = "paraphrase-multilingual-MiniLM-L12-v2" if is_chinese(texts) else "all-MiniLM-L6-v2"
    return f"sentence-transformers/{name}"


def words(text, cut=rjieba.cut):
    """rjieba cuts the same words as jieba, faster."""
    pieces = cut(text.lower()) if HAN.search(text) else re.findall(r"\w+", text.lower())
    return [piece for piece in pieces if piece.isalnum()]


def tuned(model, strengths, train, labels, seed):
    grid = {"C": strengths, "class_weight": [None, "balanced"]}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        search = GridSearchCV(model, grid, scoring="f1_macro", cv=KFold(3, shuffle=True, random_state=seed))
        return search.fit(train, labels).best_estimator_


def tf_idf(train, test, characters):
    views = [TfidfVectorizer(analyzer=words, sublinear_tf=True)]
    if characters:
        sizes = (1, 2) if is_chinese(train) else (2, 5)
        views.append(TfidfVectorizer(analyzer="char_wb", ngram_range=sizes, sublinear_tf=True))
    fitted = sparse.hstack([view.fit_transform(train) for view in views], "csr")
    return fitted, sparse.hstack([view.transform(test) for view in views], "csr")


def linear_svc(train, labels, test, seed, characters=False):
    fitted, unseen = tf_idf(train, test, characters)
    return tuned(LinearSVC(tol=1e-2, random_state=seed), STRENGTHS, fitted, labels, seed).predict(unseen)


def encoder_with_regression(train, labels, test, seed, encode=None):
    from swarmtext.text.encoder import Encoder  # linear_svc.py is timed, and must not pay for it

    encode = encode or Encoder(encoder_for(train)).encode
    return tuned(LogisticRegression(max_iter=300), [1, 10, 100], encode(train), labels, seed).predict(encode(test))


def fast_text(train, labels, test, seed):
    import fasttext

    names, classes = np.unique(labels, return_inverse=True)
    lines, unseen = (np.array([" ".join(words(text)) for text in texts], object) for texts in (train, test))

    def fit_predict(rows, targets, ngrams, epochs):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            path.write_text("".join(f"__label__{classes[row]} {lines[row]}\n" for row in rows), "utf-8")
            settings = {"wordNgrams": ngrams, "epoch": epochs, "lr": 1.0, "dim": 50, "bucket": 200_000}
            model = fasttext.train_supervised(str(path), **settings, thread=1, seed=seed, verbose=0)
        return np.array([int(top[0].removeprefix("__label__")) for top in model.predict(list(targets))[0]])

    fitting, checking = train_test_split(np.arange(len(lines)), test_size=0.2, random_state=seed)
    best = max(
        product((1, 2), (25, 100)),
        key=lambda pair: f1_score(classes[checking], fit_predict(fitting, lines[checking], *pair), average="macro"),
    )
    return names[fit_predict(np.concatenate([fitting, checking]), unseen, *best)]
