"""Times a side of a comparison in a process of its own, so that each has its own peak memory."""

import multiprocessing
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import NamedTuple

import psutil

_SECONDS_BETWEEN_SAMPLES = 0.05


class Measure(NamedTuple):
    seconds: float
    peak: int  # bytes, over the process and its children
    remark: str = ""


class Figure(NamedTuple):
    title: str
    ours: Measure
    peer_name: str = ""
    peer: Measure | None = None
    least_ratio: float | None = None
    most_seconds: float | None = None
    most_gigabytes: float | None = None

    @property
    def ratio(self):
        return self.peer.seconds / self.ours.seconds if self.peer else None

    def cells(self):
        limits = [
            (f"{self.least_ratio:g}×", self.ratio >= self.least_ratio) if self.least_ratio else None,
            (f"{self.most_seconds:g} s", self.ours.seconds <= self.most_seconds) if self.most_seconds else None,
            (f"{self.most_gigabytes:g} GB", self.ours.peak <= self.most_gigabytes * 1e9)
            if self.most_gigabytes
            else None,
        ]
        target = ", ".join(text if met else f"{text} **missed**" for text, met in filter(None, limits))
        peer = [*_shown(self.peer_name, self.peer), f"{_rounded(self.ratio)}×"] if self.peer else [""] * 4
        return [*_shown(self.title, self.ours), *peer, target]


HEADER = ["Seconds", "Peak MB", "Peer", "Seconds", "Peak MB", "Ratio", "Target"]


def seconds(work, *arguments):
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def command(*arguments):
    """A whole run of Python with these arguments, start-up included."""
    with tempfile.TemporaryFile() as errors, _peak_of_children() as peak:
        began = time.perf_counter()
        status = subprocess.call([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=errors)
        elapsed = time.perf_counter() - began
        errors.seek(0)
        if status:
            raise SystemExit(f"{arguments} failed:\n{errors.read().decode()}")
    return Measure(elapsed, peak[0])


def swarmtext(*arguments):
    return command("-m", "swarmtext", *arguments)


def isolated(function, *arguments):
    """Calls a module's function in a fresh process. It returns its seconds, less set-up, and perhaps a remark."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool, _peak_of_children() as peak:
        result = pool.submit(_call, function, *arguments).result()
    elapsed, remark = result if isinstance(result, tuple) else (result, "")
    return Measure(elapsed, peak[0], remark)


def print_table(header, lines):
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for line in lines:
        print(f"| {' | '.join(map(str, line))} |", flush=True)
    print()


def _call(function, *arguments):
    try:
        return function(*arguments)
    finally:
        for worker in multiprocessing.active_children():  # joblib's would hold this process up for five minutes
            worker.terminate()


@contextmanager
def _peak_of_children():
    # Sampled, since the kernel's own peak of a child starts at its parent's and leaves out a pool's workers.
    peak, done, earlier = [0], threading.Event(), set(psutil.Process().children())

    def sample():
        while not done.wait(_SECONDS_BETWEEN_SAMPLES):
            with suppress(psutil.Error):
                children = set(psutil.Process().children(recursive=True)) - earlier
                peak[0] = max(peak[0], sum(child.memory_info().rss for child in children))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        yield peak
    finally:
        done.set()
        sampler.join()


def _rounded(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _shown(name, measure):
    return [
        f"{name}: {measure.remark}" if measure.remark else name,
        _rounded(measure.seconds),
        f"{measure.peak / 1e6:,.0f}" if measure.peak else "",
    ]
