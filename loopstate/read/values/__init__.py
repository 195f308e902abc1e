"""Parsers of single values: amounts, times, cadences, targets and paths."""
