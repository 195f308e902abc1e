"""The state files, as Notes."""
