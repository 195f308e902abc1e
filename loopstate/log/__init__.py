"""The `log` command: list the entries, show a run's output, and archive old entries."""
