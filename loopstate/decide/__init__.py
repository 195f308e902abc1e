"""The decision table, as pure functions of the files, the ledger, a request and the time."""
