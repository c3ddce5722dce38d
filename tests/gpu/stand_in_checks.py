"""The checks' child process, on the stand-in for CuPy. Its first argument maps checks to the faults that they meet."""

import json
import os
import sys
from threading import Event

import cupy_stand_in
import pytest

from swarmtext.backends.gpu import check_process, checks


def crash(gpu):
    print("last words", end="", flush=True)
    os._exit(139)


def spoil_context(gpu):
    def illegal(*arguments):
        raise RuntimeError("cudaErrorIllegalAddress")

    type(gpu).to_device = illegal
    illegal()


def chatter(gpu):
    os.write(1, b"\xff\xfe no end of line")


FAULTS = {"crash": crash, "hang": lambda gpu: Event().wait(), "spoil": spoil_context, "chatter": chatter}

if __name__ == "__main__":
    faults, device, *names = sys.argv[1:]
    cupy_stand_in.import_backend(pytest.MonkeyPatch())
    checks.CUPY_CHECKS.update({name: FAULTS[fault] for name, fault in json.loads(faults).items()})
    check_process.answer(int(device), names)
