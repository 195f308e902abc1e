"""The rest of the stored format: the records of shared work, which no decision needs."""

from __future__ import annotations

from loopstate.model.artifacts import Artifact, Input, Version
from loopstate.model.operation import FailedLanding, Operation
from loopstate.model.worktree import Worktree
from loopstate.store.format import Shape, StoredField


def _read_inputs(stored: list[list[str]]) -> list[Input]:
    return [Input(name=name, version=version) for name, version in stored]


def _write_inputs(inputs: list[Input]) -> list[list[str]]:
    return [[each.name, each.version] for each in inputs]


SHAPES = [
    Shape(
        "Operation",
        Operation,
        key=StoredField("key"),
        salt=StoredField("salt"),
        fingerprint=StoredField("command"),
        state=StoredField("state"),
        changed_at=StoredField("changed_at"),
        by=StoredField("by", ""),
        conflict=StoredField("conflict", None),
        needs_approval=StoredField("needs_approval", False),
        revised=StoredField("revised", False),
        token=StoredField("token", ""),
        expires=StoredField("expires", 0),
        stopped_by=StoredField("stopped_by", 0),
        exit_code=StoredField("exit_code", None),
        output=StoredField("output", []),
        repeats=StoredField("repeats", 0),
    ),
    Shape(
        "Merge",
        FailedLanding,
        loop=StoredField("loop"),
        branch=StoredField("branch"),
        into=StoredField("into"),
        reason=StoredField("reason"),
        at=StoredField("at"),
        commit=StoredField("commit", ""),
        clone=StoredField("clone", ""),
        awaits_push=StoredField("awaits_push", False),
    ),
    Shape("Artifact", Artifact, name=StoredField("name"), versions=StoredField("versions", [])),
    Shape(
        "Version",
        Version,
        id=StoredField("id"),
        sha256=StoredField("sha256"),
        size=StoredField("size"),
        producer=StoredField("producer"),
        at=StoredField("at"),
        replaces=StoredField("replaces", []),
        inputs=StoredField("inputs", [], _read_inputs, _write_inputs),
    ),
    Shape(
        "Worktree",
        Worktree,
        path=StoredField("path"),
        branch=StoredField("branch"),
        base=StoredField("base"),
        loop=StoredField("loop", ""),
        lease=StoredField("lease", None),
        scratch=StoredField("scratch", ""),
        into=StoredField("into", ""),
        outcome=StoredField("outcome", None),
        left_at=StoredField("left_at", 0),
        parked_at=StoredField("parked_at", ""),
    ),
]
