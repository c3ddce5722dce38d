"""The optimisers, the search loop and `Watch`. It sees arrays and a backend, and knows nothing of text."""
