"""Globs as the npm library minimatch reads them with `dot: true`, which is how loop-gate does.

A glob is matched by carrying along every position that it can have reached. Regular expressions,
which other libraries make of it, take exponential time on the likes of `+(a|aa)b`.
"""
