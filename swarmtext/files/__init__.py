"""Reading corpora, writing results, and the model file."""
