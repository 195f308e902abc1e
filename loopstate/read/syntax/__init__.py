"""Markdown and YAML, as lines and nodes that know their positions."""
