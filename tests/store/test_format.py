"""What a stored record means. The JSON here is as 0.1.0 wrote it, and must never be edited."""

import json

import pytest

from loopstate.model.artifacts import Input, Version
from loopstate.model.ledger import Lease, SchedulerMemory, Wait
from loopstate.model.operation import OperationState
from loopstate.model.places import Place
from loopstate.model.runs import Result
from loopstate.model.spend import Spend
from loopstate.model.terms import ClaimKind, Driver, Mode, Outcome, Reason, TokenSource
from loopstate.store import codec

# A record with its fields set, and the values that it must load to.
FULL = {
    "Ledger": (
        '{"counter":7,"leases":[{"holder":"a","number":7,"@":"Lease"}],"waits":[{"holder":"b","@":"Wait"}],"resumed":{"a":10.5},"excused":["key"],"told":{"breaker:a:1f":11.5},"ticks":{"a":{"first_seen":12.5,"@":"Tick"}},"totals":{"a":[900,2]},"totals_day":86400.0,"@":"Ledger"}',
        {
            "last_number": 7,
            "leases": [Lease("a", number=7)],
            "waits": [Wait("b")],
            "resumed_at": {"a": 10.5},
            "dismissed_evidence": ["key"],
            "scheduled": {"a": SchedulerMemory(12.5)},
            "totals": {"86400": {"a": Spend(tokens=900, runs=2)}},
        },
    ),
    "Lease": (
        '{"holder":"a","targets":["#1"],"paths":["src"],"kind":"lock","place":{"path":"a.md","line":2,"@":"Place"},"since":10.5,"expires":20.5,"number":7,"id":"id","owner":"A","mode":"report-only","reserved":900,"slot":5.0,"ttl":60,"brief":true,"seen":["e"],"dropped":["#2"],"claims_changed":true,"driver":"run","result":{"tokens":5,"@":"Result"},"@":"Lease"}',
        {
            "holder": "a",
            "targets": ["#1"],
            "paths": ["src"],
            "place": Place("a.md", 2),
            "since": 10.5,
            "expires": 20.5,
            "kind": ClaimKind.LOCK,
            "number": 7,
            "id": "id",
            "owner": "A",
            "mode": Mode.REPORT_ONLY,
            "reserved": 900,
            "slot": 5.0,
            "ttl": 60,
            "ends_with_slot": True,
            "earlier_entry_ids": ["e"],
            "dropped_targets": ["#2"],
            "claims_changed": True,
            "driver": Driver.RUN,
            "result": Result(tokens=5),
        },
    ),
    "Wait": (
        '{"holder":"a","targets":["#1"],"paths":["src"],"kind":"loop-worktree","place":{"path":"a.md","line":2,"@":"Place"},"since":10.5,"expires":20.5,"token":"t","@":"Wait"}',
        {
            "holder": "a",
            "targets": ["#1"],
            "paths": ["src"],
            "place": Place("a.md", 2),
            "since": 10.5,
            "expires": 20.5,
            "kind": ClaimKind.NPM_LOCK,
            "token": "t",
        },
    ),
    "Place": (
        '{"path":"a.md","line":2,"@":"Place"}',
        {"path": "a.md", "line": 2},
    ),
    "Tick": (
        '{"first_seen":10.5,"slot":5.0,"logged":["budget"],"retry_at":20.5,"active_hours":"None","@":"Tick"}',
        {"first_seen": 10.5, "slot": 5.0, "logged_reasons": ["budget"], "retry_at": 20.5},
    ),
    "Run": (
        '{"loop":"a","at":10.5,"outcome":"broke","kind":"failed","tokens":900,"duration":3.5,"line":4,"stamp":"s","id":"id","lease":7,"slot":5.0,"targets":["#1"],"paths":["src"],"reason":"timeout","error":"boom","source":"measured","cost":0.5,"blocked_by":["b"],"retry_at":20.5,"replaces":"old","also":"e","unlogged":true,"repeated":true,"in_table":true,"claims_changed":true,"own_pause":true,"@":"Run"}',
        {
            "loop": "a",
            "at": 10.5,
            "outcome": "broke",
            "kind": Outcome.FAILED,
            "tokens": 900,
            "duration": 3.5,
            "line": 4,
            "stamp": "s",
            "id": "id",
            "lease": 7,
            "slot": 5.0,
            "targets": ["#1"],
            "paths": ["src"],
            "reason": "timeout",
            "error": "boom",
            "token_source": TokenSource.MEASURED,
            "cost": 0.5,
            "blocked_by": ["b"],
            "retry_at": 20.5,
            "replaces": "old",
            "agent_entry_id": "e",
            "unlogged": True,
            "repeated": True,
            "in_table": True,
            "claims_changed": True,
            "own_pause": True,
        },
    ),
    "Result": (
        '{"outcome":"broke","kind":"failed","tokens":900,"source":"estimate","cost":0.5,"error":"boom","reason":"exit-code","extra":{"exit_code":3},"@":"Result"}',
        {
            "outcome": "broke",
            "kind": Outcome.FAILED,
            "tokens": 900,
            "token_source": TokenSource.ESTIMATE,
            "cost": 0.5,
            "error": "boom",
            "reason": Reason.EXIT_CODE,
            "extra": {"exit_code": 3},
        },
    ),
    "Report": (
        '{"loop":"a","lease":7,"result":{"@":"Result"},"at":10.5,"id":"id","by_driver":true,"@":"Report"}',
        {"loop": "a", "lease": 7, "result": Result(), "at": 10.5, "id": "id", "by_driver": True},
    ),
    "Operation": (
        '{"key":"k","salt":"s","command":"f","state":"awaiting-approval","changed_at":10.5,"by":"a","conflict":"c","needs_approval":true,"revised":true,"token":"t","expires":20.5,"exit_code":3,"output":["b3V0",""],"repeats":2,"@":"Operation"}',
        {
            "key": "k",
            "salt": "s",
            "fingerprint": "f",
            "state": OperationState.AWAITING,
            "changed_at": 10.5,
            "by": "a",
            "conflict": "c",
            "needs_approval": True,
            "revised": True,
            "token": "t",
            "expires": 20.5,
            "exit_code": 3,
            "output": ["b3V0", ""],
            "repeats": 2,
        },
    ),
    "Merge": (
        '{"loop":"a","branch":"fix","into":"main","reason":"conflict","at":10.5,"@":"Merge"}',
        {"loop": "a", "branch": "fix", "into": "main", "reason": "conflict", "at": 10.5},
    ),
    "Artifact": (
        '{"name":"report","versions":[{"id":"v1","sha256":"ab","size":3,"producer":"a","at":10.5,"@":"Version"}],"@":"Artifact"}',
        {"name": "report", "versions": [Version("v1", "ab", 3, "a", 10.5)]},
    ),
    "Version": (
        '{"id":"v2","sha256":"ab","size":3,"producer":"a","at":10.5,"replaces":["v1"],"inputs":[["data","v9"]],"@":"Version"}',
        {
            "id": "v2",
            "sha256": "ab",
            "size": 3,
            "producer": "a",
            "at": 10.5,
            "replaces": ["v1"],
            "inputs": [Input(name="data", version="v9")],
        },
    ),
    "Worktree": (
        '{"path":"/w","branch":"fix","base":"c0","loop":"a","lease":7,"scratch":"/s","outcome":"failed","@":"Worktree"}',
        {
            "path": "/w",
            "branch": "fix",
            "base": "c0",
            "loop": "a",
            "lease": 7,
            "scratch": "/s",
            "outcome": "failed",
        },
    ),
    "Session": (
        '{"loop":"a","lease":7,"prompts":{"/loop go":"a"},"@":"Session"}',
        {"loop": "a", "prompts": {"/loop go": "a"}},
    ),
}

# A record with all left out that can be, and what each absent field means.
BARE = {
    "Ledger": (
        '{"@":"Ledger"}',
        {
            "last_number": 0,
            "leases": [],
            "waits": [],
            "resumed_at": {},
            "dismissed_evidence": [],
            "scheduled": {},
            "totals": {},
        },
    ),
    "Lease": (
        '{"@":"Lease"}',
        {
            "holder": "",
            "targets": [],
            "paths": [],
            "kind": ClaimKind.LEASE,
            "place": None,
            "since": None,
            "expires": None,
            "number": 0,
            "id": "",
            "owner": "",
            "mode": Mode.ACT,
            "reserved": 0,
            "slot": None,
            "ttl": 0,
            "ends_with_slot": False,
            "earlier_entry_ids": [],
            "dropped_targets": [],
            "claims_changed": False,
            "driver": Driver.CALLER,
            "result": None,
        },
    ),
    "Wait": (
        '{"@":"Wait"}',
        {
            "holder": "",
            "targets": [],
            "paths": [],
            "kind": ClaimKind.LEASE,
            "place": None,
            "since": None,
            "expires": None,
            "token": "",
        },
    ),
    "Place": (
        '{"path":"a.md","@":"Place"}',
        {"line": 1},
    ),
    "Tick": (
        '{"first_seen":10.5,"@":"Tick"}',
        {"slot": None, "logged_reasons": [], "retry_at": None},
    ),
    "Run": (
        '{"loop":"a","at":10.5,"@":"Run"}',
        {
            "outcome": "",
            "kind": Outcome.OTHER,
            "tokens": None,
            "duration": None,
            "line": 0,
            "stamp": "",
            "id": "",
            "lease": None,
            "slot": None,
            "targets": [],
            "paths": [],
            "reason": "",
            "error": "",
            "token_source": TokenSource.REPORTED,
            "cost": None,
            "blocked_by": [],
            "retry_at": None,
            "replaces": "",
            "agent_entry_id": "",
            "unlogged": False,
            "repeated": False,
            "in_table": False,
            "claims_changed": False,
            "own_pause": False,
        },
    ),
    "Result": (
        '{"@":"Result"}',
        {
            "outcome": None,
            "kind": Outcome.OTHER,
            "tokens": None,
            "token_source": TokenSource.REPORTED,
            "cost": None,
            "error": "",
            "reason": Reason.OK,
            "extra": {},
        },
    ),
    "Report": (
        '{"loop":"a","lease":7,"result":{"@":"Result"},"at":10.5,"id":"id","@":"Report"}',
        {"by_driver": False},
    ),
    "Operation": (
        '{"key":"k","salt":"s","command":"f","state":"done","changed_at":10.5,"@":"Operation"}',
        {
            "by": "",
            "conflict": None,
            "needs_approval": False,
            "revised": False,
            "token": "",
            "expires": 0,
            "exit_code": None,
            "output": [],
            "repeats": 0,
        },
    ),
    "Artifact": (
        '{"name":"report","@":"Artifact"}',
        {"versions": []},
    ),
    "Version": (
        '{"id":"v1","sha256":"ab","size":3,"producer":"a","at":10.5,"@":"Version"}',
        {"replaces": [], "inputs": []},
    ),
    "Worktree": (
        '{"path":"/w","branch":"fix","base":"c0","@":"Worktree"}',
        {"loop": "", "lease": None, "scratch": "", "outcome": None},
    ),
    "Session": (
        '{"@":"Session"}',
        {"loop": None, "prompts": {}},
    ),
}


def assert_loads_to(text, expected):
    record = codec.loads(text)
    for attribute, value in expected.items():
        loaded = getattr(record, attribute)
        assert loaded == value, attribute
        assert type(loaded) is type(value), attribute  # an enum equals its string


SHAPES = list(codec.all_shapes())


@pytest.mark.parametrize("shape", SHAPES, ids=lambda shape: shape.name)
def test_every_field_has_exactly_one_stored_field(shape):
    assert sorted(shape.fields) == sorted(shape.cls._fields)
    stored_names = {field.name for field in shape.fields.values()}
    assert len(stored_names) == len(shape.fields)


def test_no_two_shapes_share_a_name_or_a_class():
    assert len({shape.name for shape in SHAPES}) == len(SHAPES)
    assert len({shape.cls for shape in SHAPES}) == len(SHAPES)


@pytest.mark.parametrize("name", FULL)
def test_a_format_1_record_loads_to_its_values(name):
    assert_loads_to(*FULL[name])


@pytest.mark.parametrize("name", FULL)
def test_a_record_keeps_its_values_when_it_is_stored_again(name):
    text, expected = FULL[name]
    assert_loads_to(codec.dumps(codec.loads(text)), expected)


@pytest.mark.parametrize("name", BARE)
def test_an_absent_field_means_what_it_did_in_format_1(name):
    assert_loads_to(*BARE[name])


@pytest.mark.parametrize("name", BARE)
def test_a_new_default_does_not_change_what_an_old_record_means(name, monkeypatch):
    text, expected = BARE[name]
    cls = type(codec.loads(text))
    for attribute in expected:
        monkeypatch.setattr(cls, attribute, "a new default")
    monkeypatch.setattr(codec, "_READERS", {})  # they have looked at the old defaults
    assert_loads_to(text, expected)


@pytest.mark.parametrize("name", FULL)
def test_an_unknown_field_is_refused(name):
    stored = json.loads(FULL[name][0])
    stored["surprise"] = 1
    with pytest.raises(ValueError, match="surprise"):
        codec.loads(json.dumps(stored))


@pytest.mark.parametrize(
    ("text", "culprit"),
    [
        ('{"@":"Surprise"}', "Surprise"),
        ('{"id":"a","name":"A","@":"Loop"}', "Loop"),
        ('{"last_number":7,"@":"Ledger"}', "last_number"),
        ('{"kind":"surprise","@":"Lease"}', "surprise"),
        ('{"line":2,"@":"Place"}', "path"),
    ],
)
def test_what_no_release_wrote_is_refused_by_name(text, culprit):
    with pytest.raises(ValueError, match=culprit):
        codec.loads(text)


@pytest.mark.parametrize("totals", ['{"a":[900]}', '{"a":[900,2,3]}', '{"a":900}', "[900,2]"])
def test_totals_of_another_form_are_refused(totals):
    with pytest.raises(ValueError):
        codec.loads(f'{{"totals":{totals},"@":"Ledger"}}')
