"""Runs the GPU's checks in a child process, since a faulty kernel can crash, hang, or spoil its CUDA context."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO

from swarmtext.backends.gpu.checks import CUML_CHECKS, CUPY_CHECKS, CheckFailed
from swarmtext.backends.gpu.probe import first_line

SECONDS_A_CHECK = 120.0  # with its imports and its first compilation
_SECONDS_TO_DIE = 5.0  # a process that is stuck in the driver outlives a kill
_COMMAND = (sys.executable, "-P", "-m", "swarmtext.backends.gpu.check_process")
_MARK = "swarmtext check: "  # the libraries print too

Results = dict[str, str | None]  # by check: why it failed, or None


def run_checks(names: Sequence[str], device: int, past_failures: bool) -> Results:
    """In order. A failure ends its process, so with `past_failures` a new one takes the remaining checks."""
    results = _run_until_failure(names, device)
    while past_failures and len(results) < len(names):
        results |= _run_until_failure(names[len(results) :], device)
    return results


def _run_until_failure(names: Sequence[str], device: int) -> Results:
    try:
        child = subprocess.Popen(
            [*_COMMAND, str(device), *names],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.fspath, sys.path))},  # the packages that we see
            text=True,
            errors="replace",
        )
    except OSError as error:
        return {names[0]: f"its process did not start: {first_line(error)}"}
    answers: SimpleQueue[str | None] = SimpleQueue()
    Thread(target=_listen, args=(child, child.stdout, answers), daemon=True).start()
    results: Results = {}
    try:
        for name in names:
            try:
                results[name] = answers.get(timeout=SECONDS_A_CHECK)
            except Empty:
                results[name] = f"it gave no answer in {SECONDS_A_CHECK:g} s"
            if results[name]:
                break
    finally:
        child.kill()
        with suppress(subprocess.TimeoutExpired):
            child.wait(_SECONDS_TO_DIE)
    return results


def _listen(child: subprocess.Popen, output: IO[str], answers: SimpleQueue) -> None:
    """Passes each answer on. The end of the output is the answer of a check that was still running."""
    last_words = ""
    with output:
        for line in filter(None, map(str.strip, output)):
            if line.startswith(_MARK):
                answers.put(json.loads(line.removeprefix(_MARK)))
                last_words = ""
            else:
                last_words = f": {line}"
    answers.put(f"its process ended with status {child.wait()}{last_words}")


def answer(device: int, names: Iterable[str]) -> None:
    """The child's side."""
    for name in names:
        problem = _attempt(device, name)
        print(f"\n{_MARK}{json.dumps(problem)}", flush=True)
        if problem:
            return


def _attempt(device: int, name: str) -> str | None:
    try:
        from swarmtext.backends.gpu.backend import GpuBackend

        gpu = GpuBackend()
        gpu.xp.cuda.runtime.setDevice(device)
        (CUPY_CHECKS | CUML_CHECKS)[name](gpu)
    except CheckFailed as error:
        return str(error)
    except Exception as error:  # the driver, the loader and the compiler each raise their own types
        return f"{type(error).__name__}: {first_line(error)}"
    return None


if __name__ == "__main__":
    answer(int(sys.argv[1]), sys.argv[2:])
