"""A repository with one or more loops that a scheduler starts, and a person's doings in it."""

import json


def set_loops(repo, top="", **loops):
    """Commit a LOOP.md with these loops alone. Each is hourly and L2, unless it says otherwise."""
    settings = {name: {"cadence": "1h", "level": "L2"} | each for name, each in loops.items()}
    repo.git("init", "-q")
    files = {"LOOP.md": f"---\n{top}\nloops: {json.dumps(settings)}\n---\n", "a.txt": "a\n"}
    repo.commit(files | {"STATE.md": "# State\n\nold\n", "loop-run-log.md": "# Log\n"})
    repo("tick", now="12:30")  # so that the scheduler knows them
    return repo


def ticked(repo, now="14:02", **options):
    """Each due loop's verdict and reason."""
    answers = repo.json("tick", now=now, **options)["loops"]
    return {each["loop"]: f"{each['decision']} {each['reason']}" for each in answers}


def diverge(repo):
    """Make `side`, which conflicts with main in a.txt, and go back to main."""
    repo.git("switch", "-qc", "side")
    repo.commit({"a.txt": "side\n"})
    repo.git("switch", "-q", "main")
    repo.commit({"b.txt": "b\n"})
    repo.commit({"a.txt": "main\n"})


def with_remote(repo):
    """Give the repository a remote, and return another clone of that."""
    remote, other = repo.root.parent / "remote.git", repo.root.parent / "other"
    repo.git("clone", "-q", "--bare", ".", remote)
    repo.git("remote", "add", "origin", remote)
    repo.git("fetch", "-q")
    repo.git("branch", "-qu", "origin/main")
    repo.git("clone", "-q", remote, other)
    return type(repo)(other)
