"""Loops whose command leaves a mark, so that a test can tell which were started."""

import json

MARK = "echo $LOOPSTATE_LOOP >> ../ran"


def configure(repo, **loops):
    repo.settings(
        "loops: " + json.dumps({name: {"command": MARK} | more for name, more in loops.items()})
    )


def ran(repo):
    return repo.read("../ran").split() if (repo / "../ran").exists() else []
