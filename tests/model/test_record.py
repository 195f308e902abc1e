import importlib
import pkgutil
from collections import Counter

import pytest

import loopstate
from loopstate.model.claims import Claim
from loopstate.model.ledger import Lease, Wait
from loopstate.model.notes import Notes, Project
from loopstate.model.places import Place
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record, decode, encode
from loopstate.model.runs import Run
from loopstate.model.terms import CiState, ClaimKind, Level, Mode, Outcome


def classes_below(base):
    found = set()
    for cls in base.__subclasses__():
        found |= {cls} | classes_below(cls)
    return found


def test_an_unknown_field_is_refused():
    with pytest.raises(TypeError, match="Place has no field 'column'"):
        Place("a.md", column=3)
    with pytest.raises(TypeError, match="Place has no field 'column'"):
        Place("a.md").but(column=3)


def test_a_missing_field_is_refused():
    with pytest.raises(TypeError, match="Place needs the field 'path'"):
        Place(line=3)


def test_a_field_given_twice_is_refused():
    with pytest.raises(TypeError, match="twice"):
        Place("a.md", path="b.md")


def test_too_many_values_are_refused():
    with pytest.raises(TypeError, match="too many"):
        Place("a.md", 3, 4)


def test_each_record_has_its_own_empty_list_and_dict():
    first = Loop("a", "A")
    first.after.append("b")
    first.places["loop"] = Place("LOOP.md")
    second = Loop("b", "B")
    assert (second.after, second.places) == ([], {})


def test_a_changed_copy_leaves_the_original_alone():
    original = Place("a.md", 3)
    assert original.but(line=4) == Place("a.md", 4)
    assert original.line == 3


def test_records_are_equal_if_their_class_and_values_are():
    assert Place("a.md") == Place("a.md", 1)
    assert Place("a.md") != Place("a.md", 2)
    assert Claim("a") != Wait("a")


def test_nested_records_survive_the_cache():
    policy = Policy(loops={"a": Loop("a", "A", places={"loop": Place("LOOP.md", 3)})})
    project = Project(policy, written=[Claim("a", ["#1"]), Wait("b", token="t")])
    assert decode(encode(project)) == project


@pytest.mark.parametrize(
    ("record", "field", "value"),
    [
        (Run("a", 0), "kind", Outcome.FAILED),
        (Run("a", 0), "kind", Outcome.OTHER),
        (Notes("a.md", "a"), "main_ci", CiState.RED),
        (Lease(), "mode", Mode.REPORT_ONLY),
        (Lease(), "kind", ClaimKind.LOCK),
        (Loop("a", "A"), "level", Level.L2),
        (Loop("a", "A"), "level", None),
    ],
)
def test_an_enum_comes_back_as_itself_and_not_as_a_string(record, field, value):
    revived = decode(encode(record.but(**{field: value})))
    assert getattr(revived, field) is value


def test_a_word_that_the_enum_lacks_is_refused():
    with pytest.raises(ValueError, match="L9"):
        decode('{"id":"a","name":"A","level":"L9","@":"Loop"}')


def test_no_two_record_classes_share_a_name():
    """The cache finds a class by its name alone."""
    for module in pkgutil.walk_packages(loopstate.__path__, "loopstate."):
        if module.name != "loopstate.__main__":
            importlib.import_module(module.name)
    uses = Counter(cls.__name__ for cls in classes_below(Record))
    assert [name for name in uses if uses[name] > 1] == []
