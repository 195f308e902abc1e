"""A test's variants, of which `./test` runs only a few."""

import pytest


def slow_but(quick, variants):
    """Mark each variant as slow, unless it is one of the quick ones."""
    return [
        each if each in quick else pytest.param(each, marks=pytest.mark.slow) for each in variants
    ]
