import random

import pytest
from decide.situations import situation, written
from harness import LONG

from loopstate.decide import conflicts
from loopstate.globs import covers
from loopstate.globs.index import GlobIndex
from loopstate.globs.overlap import shared_path
from loopstate.model import claims
from loopstate.model.claims import Claim, Links, candidate_pairs

NAMES = ["a", "b", "ab", "a.py", "b.py", "ab.js", "[a]", "a*"]
PATTERNS = ["**", "**", "*", "*.py", "a*", "*b*", "*b*.py", "?.py", "[ab].*", "{a,b.py}", "[a.b]"]


def test_the_index_misses_nothing():
    chance = random.Random(1)
    count = 400 if LONG else 110
    many = [
        "/".join(chance.choices(NAMES + PATTERNS, k=chance.randint(1, 4))) for _ in range(count)
    ]
    index = GlobIndex(many)
    for glob in many:
        near = set(index.near(glob))
        for number, other in enumerate(many):
            assert number in near or not shared_path(glob, other), (glob, other)
        path = "/".join(chance.choices(NAMES, k=chance.randint(1, 5)))
        near = set(index.near_path(path))
        for number, other in enumerate(many):
            assert number in near or not covers(other, path), (path, other)


@pytest.mark.parametrize(
    "shapes",
    [
        "**/xN.py **/yN.py",
        "src/xN/** src/yN/**",
        "**/xN*.py **/yN*.py",
        "**/*.xN **/*.yN",
        "*/xN/*.py */yN/*.py",
        "**/xN/*.py **/yN/*.py",
        "**/xN/** src/yN.py",
        "src/xN.py **/yN",
        "**/*xN*.py src/yN.py",
        "xN/**/*.py **/yN/*.js",
        "**/{x,z}N.py **/[ab]yN.js",
    ],
)
def test_claims_that_share_nothing_are_hardly_compared(shapes, monkeypatch):
    compared = []
    monkeypatch.setattr(claims, "shared_path", lambda *pair: compared.append(pair))
    held, asked = ([shape.replace("N", f"{n}e") for n in range(100)] for shape in shapes.split())
    now = situation()
    now.project.written = [written("high", paths=[glob]) for glob in held]
    assert conflicts.blockers(now, Claim("low", paths=asked)) == []
    assert len(compared) <= 100


def test_many_held_globs_make_few_pairs_and_few_checks_of_a_path():
    held = [f"**/x{number}.py" for number in range(100)]
    assert candidate_pairs([Claim(glob, paths=[glob]) for glob in held], Links()) == []
    assert GlobIndex(held).near_path("src/x7.py/Makefile") == [7]
