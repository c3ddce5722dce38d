"""Fitted models: all that prediction needs, without scikit-learn or a GPU package."""
