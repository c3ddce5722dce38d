"""Learns to route labelled documents. `recipe.py` is the whole job, and `model.py` what it gives."""
