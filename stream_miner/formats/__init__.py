"""Sales and results as files, messages and text."""
