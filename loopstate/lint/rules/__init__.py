"""One module for each rule.

A module's name is the rule's, and its docstring the reason. It has a SEVERITY, a `check`, and the
files of a BEFORE that it finds and an AFTER that it accepts. One that sets TIMELY depends on the
clock or on today's state, and never fails a commit.
"""
