"""How the loops stand now: `status`, and `check` with no loop."""
