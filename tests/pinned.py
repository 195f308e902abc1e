"""Explain a repository, and pin that reading."""

import json
import re

from loopstate.lint.explanation import explain
from loopstate.lint.pinning import front_matter


def reading(repo):
    """The facts without their places, and the doubts."""
    explanation = explain(repo.open())
    facts = {json.dumps([fact.key, fact.loop, fact.value]) for fact in explanation.facts}
    return facts, explanation.doubts


def pin(repo):
    front = front_matter(repo.open()) + "\n"
    repo.write("LOOP.md", front + re.sub(r"(?s)\A---\n.*?\n---\n", "", repo.read("LOOP.md")))
    return front
