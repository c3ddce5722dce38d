"""A sample of Chinese and English service-desk complaints, for the demo and the tests.

It is model-written and model-labelled, and describes no real person or firm. Each class repeats its own vocabulary on
purpose, so that topics show in so few rows. Scores on it say nothing about real data.
"""

from pathlib import Path

SAMPLE = Path(__file__).with_name("complaints.csv")
