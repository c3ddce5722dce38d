"""Runs work on the workers of a Dask cluster. Nothing else imports Dask."""
