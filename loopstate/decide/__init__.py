"""The rules, as pure functions of the files, the ledger, a request and the time.

Nothing here changes its arguments. A function returns the new lease, log entry or place in line,
and `repository/draft.py` applies it.
"""
