"""Words, stop lists, stems, and the views that turn documents into vectors."""
