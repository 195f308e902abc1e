"""A clone's remotes, and which repositories they name, on whatever host."""

from __future__ import annotations

import re

from loopstate.system.git import git_text


def own_repositories(folder: str) -> list[str]:
    """List the clone's repositories, each as OWNER/REPO in lower case.

    There are none if that cannot be told for certain.
    """
    listing = git_text(folder, "remote", "-v", check=False)
    found = set()
    for url in re.findall(r"(?m)^\S+\t(.+) \((?:fetch|push)\)", listing):
        parts = re.fullmatch(r"(?:(?!file:)[\w+]+://[^/]+/|[^/:]+:(?!//))(.+?)(?:\.git)?/*", url)
        if not parts or "/" not in parts[1].strip("/"):
            return []  # a folder, say, which may be a clone of anything
        found.add(repository_name(parts[1]))
    return sorted(found)


def repository_name(path: str) -> str:
    """Return the OWNER/REPO in a URL's path, without the words that some hosts put between them."""
    names = [name for name in path.lower().split("/") if name not in ("", "-")]
    if len(names) > 2 and names[-2] in ("repos", "_git"):
        del names[-2]
    return "/".join(names[-2:])
