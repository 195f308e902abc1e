"""Coding agents: their hook protocols and their token counts."""
