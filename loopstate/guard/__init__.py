"""A real change to the files, as the guard sees it."""
