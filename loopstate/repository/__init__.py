"""Read, decide, commit: the one path by which use cases reach the files and the ledger."""
