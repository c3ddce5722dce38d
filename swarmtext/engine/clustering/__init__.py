"""Term selection and clustering on matrices."""
