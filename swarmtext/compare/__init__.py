"""Comparisons of optimisers and baselines, at equal budgets, over corpora, seeds and folds."""
