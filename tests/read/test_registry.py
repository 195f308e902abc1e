"""Each concept's examples."""

import pytest

from loopstate.model.notes import Surroundings
from loopstate.read.concept import Scope
from loopstate.read.page import FileKind, Page
from loopstate.read.registry import CONCEPTS
from loopstate.read.syntax.document import Document

SETTINGS = [concept for concept in CONCEPTS if concept.scope != Scope.NOWHERE]
IN_PROSE = [concept for concept in CONCEPTS if concept.in_field or concept.find]
LOOPS = "# T\n- PR Babysitter: /loop 10m\n\n## Loops\n### CI Sweeper\n- Id: ci-sweeper\n"


def front_matter(concept, value):
    setting = f"{concept.key}: {value}"
    if concept.scope == Scope.TOP:
        return f"---\n{setting}\n---\n"
    return f"---\nloops:\n  ci-sweeper:\n    {setting}\n---\n"


def value_of(concept, project):
    record = project.policy if concept.scope == Scope.TOP else project.policy.loops["ci-sweeper"]
    value = getattr(record, concept.key)
    return [rule.text for rule in value] if concept.key == "denylist" else value


@pytest.mark.parametrize("concept", SETTINGS, ids=lambda concept: concept.key)
def test_a_setting_is_read_and_a_wrong_one_stops_the_gate(parsed, concept):
    default = value_of(concept, parsed(loop=LOOPS))
    project = parsed(loop=front_matter(concept, concept.example) + LOOPS)
    assert value_of(concept, project) != default and project.problems == []
    (problem,) = parsed(loop=front_matter(concept, "{a: {b: c}}") + LOOPS).damage
    assert concept.key in problem.message


@pytest.mark.parametrize("concept", IN_PROSE, ids=lambda concept: concept.key)
def test_its_prose_is_read_as_its_setting_would_be(parsed, empty, concept):
    if FileKind.LOOPS not in concept.files or concept.key == "paused":
        page = Page(Document("STATE.md", concept.prose.encode()), FileKind.STATE)
        page.know(Surroundings({}))
        assert [statement.key for statement in concept.read(page)] == [concept.key]
        return
    section = "\n## Rules\n" if concept.scope == Scope.TOP else ""
    project = parsed(loop=LOOPS + section + concept.prose)
    assert concept.key in {statement.key for statement in empty.open().reader.statements()}
    if concept.scope != Scope.NOWHERE:
        exact = parsed(loop=front_matter(concept, concept.example) + LOOPS)
        assert value_of(concept, project) == value_of(concept, exact)
