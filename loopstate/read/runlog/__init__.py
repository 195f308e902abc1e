"""The run log, as Runs."""
