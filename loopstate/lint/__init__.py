"""The linter. Rules yield findings, and never print."""
