"""Finds the topics of unlabelled documents. `recipe.py` is the whole job, and `model.py` what it gives."""
