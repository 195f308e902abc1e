"""A scheduler tells of a doubt about a cap or a path once."""

import pytest

LOOP = "---\nloops:\n  weeder: {cadence: 1h, command: 'true'}\n---\n"


@pytest.fixture
def unsure(empty):
    empty.write("LOOP.md", LOOP)
    empty.write("loop-constraints.md", "We can afford 2M tokens.\n\n`infra/` is sacred.\n")
    return empty


def items(repo):
    return [item for item in repo.json("status")["inbox"] if item["kind"] == "doubt"]


def test_only_a_scheduler_opens_an_item_and_a_closed_one_stays_closed(unsure):
    unsure.cycle("weeder")
    assert items(unsure) == []
    unsure("tick")
    first, second = items(unsure)
    unsure("inbox", "done", first["id"])
    unsure.write("loop-constraints.md", "# Rules\n\n" + unsure.read("loop-constraints.md"))
    unsure("tick", now="15:02")
    assert [item["id"] for item in items(unsure)] == [second["id"]]


def test_settling_it_closes_the_item(unsure):
    unsure("tick")
    unsure.write("LOOP.md", LOOP.replace("loops:", "denylist: [infra/]\nloops:"))
    (item,) = items(unsure)
    assert "loop-constraints.md:1: the figure 2M may be a limit" in item["text"]
