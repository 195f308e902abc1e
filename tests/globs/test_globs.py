import random
import re
from itertools import product

import pytest

from loopstate.globs import covers, normalise, split_commas
from loopstate.globs.overlap import shared_path
from loopstate.model.claims import Claim, Link, Links, candidate_pairs, overlap
from loopstate.model.errors import LoopstateError


@pytest.mark.parametrize(
    "pair",
    [
        "**/package.json package.json",
        "src/**/b.ts src/b.ts",
        "src/[ab].ts src/a.ts",
        "./a a",
        "src/ src/a.ts",
        "src/*.{ts,md} src/a.md",
        "src/** **/*.md",
        "app/[id]/x.py app/[id]/x.py",
        "vendor/next.js vendor/next.js/lib/*.js",
        "packages/* packages/a/x.ts",
        "a*b *c*",
        "** a",
        "src/**.ts src/a.ts",
        "[!a]x [!b]x",
    ],
)
def test_overlap_shows_a_path_that_both_cover(pair):
    a, b = map(normalise, pair.split())
    for path in (shared_path(a, b), shared_path(b, a)):
        assert path and covers(a, path) and covers(b, path)


@pytest.mark.parametrize(
    "pair",
    [
        "src/*.ts src/*.md",
        "*.md src/a.ts",
        "docs/api docs/apidocs.md",
        "**/*.md src/a.ts",
        "**/*.ts **/*.md",
        "[a-c] [d-f]",
        "a/{b,c} a/d",
    ],
)
def test_disjoint(pair):
    a, b = pair.split()
    assert shared_path(a, b) is None and shared_path(b, a) is None


def _regex(glob):
    parts = [
        "(?:[^/]+/)*"
        if p == "**"
        else p.replace("[!", "[^/").replace("*", "[^/]*").replace("?", "[^/]") + "/"
        for p in glob.split("/")
    ]
    return re.compile("".join(parts))


def test_overlap_agrees_with_brute_force():
    rng = random.Random(1)
    names = ["".join(chars) for n in (1, 2, 3) for chars in product("abx", repeat=n)]
    paths = [
        *names,
        *map("/".join, product(names, repeat=2)),
        *map("/".join, product(names[:6], repeat=3)),
    ]

    def glob():
        atoms = ("a", "b", "*", "?", "[ab]", "[!a]")
        segments = (
            "".join(rng.choices(atoms, k=rng.randint(1, 2))) for _ in range(rng.randint(1, 3))
        )
        return "/".join("**" if rng.random() < 0.15 else segment for segment in segments)

    covered = {
        g: {p for p in paths if _regex(g).match(p + "/")} for g in (glob() for _ in range(70))
    }
    for a, b in product(covered, repeat=2):
        if path := shared_path(a, b):
            assert _regex(a).match(path + "/") and _regex(b).match(path + "/"), (a, b, path)
        else:
            assert covered[a].isdisjoint(covered[b]), (a, b)
    for each, inside in covered.items():
        assert {path for path in paths[:300] if covers(each, path)} == inside & set(paths[:300])


def test_one_holders_claims_are_not_paired_with_each_other():
    many = [Claim("busy", ["#1"], ["src/**", f"src/f{n}.py"]) for n in range(3000)]
    rival = Claim("rival", paths=["src/f7.py"])
    assert candidate_pairs([*many, rival], Links()) == [(claim, rival) for claim in many]


def test_candidate_pairs_miss_no_overlap():
    rng, links = random.Random(2), Links([Link("#1", "x")])
    globs = ["a", "a/b", "ab", "*", "**/c", "a/*", "b/{c,d}", "b/c"]
    claims = [
        Claim(
            str(n),
            rng.sample(["#1", "#12", "x", "X", "y"], rng.randint(0, 1)),
            rng.sample(globs, rng.randint(0, 2)),
        )
        for n in range(40)
    ]
    found = {(a.holder, b.holder) for a, b in candidate_pairs(claims, links)}
    truth = {
        (a.holder, b.holder)
        for i, a in enumerate(claims)
        for b in claims[i + 1 :]
        if overlap(a, b, links)
    }
    assert truth and truth <= found


def test_braces_survive_commas_and_are_bounded():
    assert split_commas("a/{b,c},d") == ["a/{b,c}", "d"]
    with pytest.raises(LoopstateError, match="alternatives"):
        shared_path("{a,b}" * 30, "*")
