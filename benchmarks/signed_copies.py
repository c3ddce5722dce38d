"""Whether `train`'s figures hold on new rows when its input has copies of a text under different signatures.

python benchmarks/signed_copies.py
"""

import random

import corpora
import numpy as np

from swarmtext import SwarmClassifier

COPIED, COPIES, SINGLE, NEW, CLASSES, PRECISION, SEEDS = 100, 6, 200, 2000, 10, 0.9, 3
SYLLABLES = [consonant + vowel for consonant in "bdklmnrstv" for vowel in "aeiou"]
STYLES = {
    "a name": "{text}\nRegards, {name}",
    "a long line": "{text}\n{name} | Customer account {number} | Sent from my mobile phone, please excuse typos",
    "on the same line": "{text} -- {name}, extension {number}",
    "with a greeting": "Hello {first},\n{text}\n\nThanks,\n{name}",
}


def signed(text, style, draw):
    first, given, family = ("".join(draw.sample(SYLLABLES, 3)).title() for _ in range(3))
    return style.format(text=text, first=first, name=f"{given} {family}", number=draw.randrange(10**6))


def measure(rows, style, seed):
    """Reported and true accuracy, and how many new rows were routed under the promise, and rightly."""
    draw = random.Random(seed)
    rows = draw.sample(rows, len(rows))
    known, new = rows[:COPIED] * COPIES + rows[COPIED : COPIED + SINGLE], rows[COPIED + SINGLE :][:NEW]
    router = SwarmClassifier(precision=PRECISION, backend="cpu", random_state=seed)
    router.fit([signed(text, style, draw) for text, _ in known], [label for _, label in known])
    routing = router.route([signed(text, style, draw) for text, _ in new])
    right, routed = np.array(routing.predicted) == [label for _, label in new], np.array(routing.review) == ""
    return router.summary_["scores"]["accuracy"], right.mean(), routed.mean(), (right & routed).mean()


def main():
    print("| Corpus | Signature | Reported accuracy | On new rows | Routed | Right among those |\n" + "|---" * 6 + "|")
    for name in ("dmoz-health", "thucnews-titles", "banking77-train"):
        texts, labels = corpora.load(name)
        classes = sorted(set(labels))[:CLASSES]
        rows = [row for row in zip(texts, labels.tolist(), strict=True) if row[1] in classes]
        for title, style in STYLES.items():
            reported, true, routed, hits = np.mean([measure(rows, style, seed) for seed in range(SEEDS)], axis=0)
            precision = f"{hits / routed:.1%}" if routed else "-"
            print(f"| {name} | {title} | {reported:.1%} | {true:.1%} | {routed:.0%} | {precision} |", flush=True)


if __name__ == "__main__":
    main()
