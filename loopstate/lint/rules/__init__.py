"""One module for each rule that has a check of its own. `reader_rules.py` has the others.

A module's name is the rule's, and its docstring the reason. It has a SEVERITY, a `check`, and the
files of a BEFORE that it finds and an AFTER that it accepts. One that sets TIMELY depends on the
clock or on today's state, and never fails a commit.
"""
