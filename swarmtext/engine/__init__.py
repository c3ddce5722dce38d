"""Searches, fitness functions and metrics. Sees arrays and a backend, and does no I/O."""
