"""Effects on disk: the ledger's stores, log appends, and splices into state files."""
