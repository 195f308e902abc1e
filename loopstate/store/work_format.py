"""The rest of the stored format: the records of shared work, which no decision needs."""

from __future__ import annotations

from loopstate.model.artifacts import Artifact, Input, Version
from loopstate.model.operation import FailedLanding, Operation
from loopstate.model.worktree import Worktree
from loopstate.store.format import Field, Shape


def _read_inputs(stored: list[list[str]]) -> list[Input]:
    return [Input(name=name, version=version) for name, version in stored]


def _write_inputs(inputs: list[Input]) -> list[list[str]]:
    return [[each.name, each.version] for each in inputs]


SHAPES = [
    Shape(
        "Operation",
        Operation,
        key=Field("key"),
        salt=Field("salt"),
        fingerprint=Field("command"),
        state=Field("state"),
        changed_at=Field("changed_at"),
        by=Field("by", ""),
        conflict=Field("conflict", None),
        needs_approval=Field("needs_approval", False),
        revised=Field("revised", False),
        token=Field("token", ""),
        expires=Field("expires", 0),
        stopped_by=Field("stopped_by", 0),
        exit_code=Field("exit_code", None),
        output=Field("output", []),
        repeats=Field("repeats", 0),
    ),
    Shape(
        "Merge",
        FailedLanding,
        loop=Field("loop"),
        branch=Field("branch"),
        into=Field("into"),
        reason=Field("reason"),
        at=Field("at"),
        commit=Field("commit", ""),
        clone=Field("clone", ""),
        awaits_push=Field("awaits_push", False),
    ),
    Shape("Artifact", Artifact, name=Field("name"), versions=Field("versions", [])),
    Shape(
        "Version",
        Version,
        id=Field("id"),
        sha256=Field("sha256"),
        size=Field("size"),
        producer=Field("producer"),
        at=Field("at"),
        replaces=Field("replaces", []),
        inputs=Field("inputs", [], _read_inputs, _write_inputs),
    ),
    Shape(
        "Worktree",
        Worktree,
        path=Field("path"),
        branch=Field("branch"),
        base=Field("base"),
        loop=Field("loop", ""),
        lease=Field("lease", None),
        scratch=Field("scratch", ""),
        outcome=Field("outcome", None),
    ),
]
