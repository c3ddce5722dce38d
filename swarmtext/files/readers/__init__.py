"""A reader for each input format. `formats` chooses one, and each gives a `Table`."""
