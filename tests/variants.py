"""Leave a test's costlier variants to `./test -m slow`."""

import pytest


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def slow_but(quick, variants):
    """Mark each variant as slow, unless it is one of the quick ones."""
    return [each if each in quick else slow(each) for each in variants]


def rest_slow(rows, quick=1):
    """Mark all but the first rows as slow."""
    rows = list(rows)
    rest = [row if isinstance(row, tuple) else (row,) for row in rows[quick:]]
    return rows[:quick] + [slow(*row) for row in rest]
