import os
from pathlib import Path

import pytest
from hypothesis import settings

from swarmtext.backends import choose_backend
from swarmtext.errors import InputError

# Compiled GPU kernels and the verdict on a GPU stay out of the user's own cache.
os.environ["CUPY_CACHE_DIR"] = str(Path(__file__).parents[1] / ".pytest_cache" / "cupy")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(params=["cpu", "gpu"])
def backend(request):
    try:
        return choose_backend(request.param)
    except InputError as error:
        pytest.skip(str(error))


@pytest.fixture
def corpora():
    folder = Path(__file__).parents[2] / "shared" / "corpora"
    if not folder.is_dir():
        pytest.skip("The public corpora are not beside the checkout.")
    return folder
