"""Tuning, fitting and judging a one-against-the-rest RBF SVM."""
