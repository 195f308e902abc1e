import random

import pytest

from loopstate.model.line_merge import merge


def text(letters):
    return "".join(f"{letter}\n" for letter in letters).encode()


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("abc", "abcx", "abcy", "abcxy"),
        ("abc", "aXc", "abY", "aXY"),  # neighbouring lines
        ("abc", "ac", "abcy", "acy"),
        ("abc", "aXc", "aYc", "aXYc"),
        ("abc", "aXc", "ac", "aXc"),
        ("abc", "abcx", "abcxy", "abcxy"),
        ("abc", "abcxy", "abcx", "abcxy"),
        ("abc", "xabc", "abcx", "xabcx"),
        ("", "x", "y", "xy"),
    ],
)
def test_each_sides_change_is_kept(base, ours, theirs, expected):
    assert merge(text(base), text(ours), text(theirs)) == text(expected)


def test_our_bom_and_line_ends_stay():
    assert merge(b"a\nb", b"\xef\xbb\xbfa\r\nb", b"a\nb\nc") == b"\xef\xbb\xbfa\r\nb\r\nc\r\n"


def test_front_matter_gets_no_key_twice():
    def file(value, rest):
        return b"---\nlast_run: %s\n---\nLast: %s\n" % (value, rest)

    merged = merge(file(b"1", b"1"), file(b"2", b"2"), file(b"3", b"3"))
    assert merged == file(b"3", b"2\nLast: 3")


@pytest.mark.parametrize("seed", range(5))
def test_no_added_line_is_lost_and_no_deleted_one_comes_back(seed):
    chance = random.Random(seed)
    base = [f"old {number}" for number in range(8)]
    for _ in range(100):
        sides = []
        for side in "xy":
            lines = [line for line in base if chance.random() < 0.8]
            for number in range(chance.randrange(4)):
                lines.insert(chance.randint(0, len(lines)), f"{side} {number}")
            sides.append(lines)
        ours, theirs = sides
        merged = merge(text(base), text(ours), text(theirs))
        kept = set(ours) & set(theirs) | {*ours, *theirs} - set(base)
        assert sorted(merged.decode().splitlines()) == sorted(kept)
        assert merge(text(theirs), merged, text(theirs)) == merged
