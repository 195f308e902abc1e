import re

from harness import PROJECT


def test_the_overview_explains_a_dozen_commands_and_names_the_rest(empty):
    text = empty("--help").stdout
    explained = re.findall(r"(?m)^  ([a-z]+) +[A-Z]", text)
    named = ", ".join(re.findall(r"(?m)^  .{10} ([a-z]+, [a-z, ]+)$", text)).split(", ")
    modules = [path.stem for path in (PROJECT / "loopstate/cli/commands").glob("[a-z]*.py")]
    assert len(explained) == 12 and explained[:2] == ["init", "service"]
    assert sorted(explained + named) == sorted(modules)
    assert max(map(len, text.splitlines())) <= 80
