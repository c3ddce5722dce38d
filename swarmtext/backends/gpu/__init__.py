"""The GPU backend, and the checks that a GPU must pass. `probe` and `verdict` import without CuPy."""
