"""Where a model predicts."""

from swarmtext.backends import choose_backend
from swarmtext.backends.base import Backend

# Under `auto`, smaller inputs don't wait for a GPU library to load. Both limits are under a full batch, so a large
# file is on the GPU from its first row.
GPU_WORTHWHILE_ROWS, GPU_WORTHWHILE_CHARACTERS = 5_000, 2_000_000


def prediction_backend(name: str, rows: int = 0, characters: int = 0) -> Backend:
    is_small = rows <= GPU_WORTHWHILE_ROWS and characters <= GPU_WORTHWHILE_CHARACTERS
    return choose_backend("cpu" if name == "auto" and is_small else name)
