"""Optimisers. Each proposes a whole population and takes its scores."""
