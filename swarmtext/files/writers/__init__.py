"""A writer for each output format. `tables` chooses one by the extension."""
