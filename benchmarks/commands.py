"""Wall time and peak memory of whole commands, start-up included, and `predict` beside `SVC.predict`.

python benchmarks/commands.py [--large]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from corpora import load, path_of
from figures import print_table
from scipy import sparse
from sklearn.svm import SVC
from svm_trials import seconds

from swarmtext import load as load_model
from swarmtext.backends import choose_backend
from swarmtext.backends.cpu_threads import in_threads, row_blocks


def command(title, *arguments):
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen([sys.executable, "-m", "swarmtext", *map(str, arguments)], **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{title} failed.")
    # A child's peak starts at its parent's, so a smaller one cannot be seen.
    visible = usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return title, f"{time.perf_counter() - began:.2f}", f"{usage.ru_maxrss / 1024:.0f}" if visible else ""


def against_svc(folder):
    """Both sides get the same vectors and every core, and `SVC` gets the tuned kernel."""
    texts, labels = load("complaints-zh")
    router = load_model(folder).model_
    views = router.vectorizer.transform(router.vectorizer.prepare(texts))
    joined = sparse.hstack([view * scale for view, scale in zip(views, router.machine.gammas**0.5, strict=True)], "csr")
    peer = SVC(C=8, gamma=1).fit(joined, labels)
    rows = np.arange(1000)
    ours = min(seconds(router.machine.values, [view[rows] for view in views], choose_backend()) for _ in range(2))
    theirs = seconds(in_threads, lambda block: peer.predict(joined[rows[block]]), row_blocks(len(rows)))
    print(f"1,000 rows: swarmtext {ours:.2f} s, SVC.predict {theirs:.2f} s ({theirs / ours:.0f}×)")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true", help="also train on the 62,773 rows of shopping-zh")
    large = parser.parse_args().large
    with tempfile.TemporaryDirectory() as scratch:
        out, complaints = Path(scratch), path_of("complaints-zh")
        (out / "one.csv").write_text("text\n小区的路灯坏了\n", "utf-8")
        lines = [
            command("`demo`, which also compiles the solver if need be", "demo", "--out", out / "demo"),
            command("`--help`", "--help"),
            command("`cluster` wap, k = 20", "cluster", path_of("wap"), "-k", 20, "--out", out / "wap"),
            command("`train` fudan5", "train", path_of("fudan5"), "--out", out / "fudan"),
            command("`train` complaints-zh", "train", complaints, "--out", out / "desk"),
            command("`predict` one row", "predict", out / "desk", out / "one.csv"),
            command("`predict` complaints-zh", "predict", out / "desk", complaints),
        ]
        if large:
            lines.append(command("`train` shopping-zh", "train", path_of("shopping-zh"), "--out", out / "shop"))
        print_table(["command", "seconds", "peak MiB"], lines)
        against_svc(out / "desk")


if __name__ == "__main__":
    main()
