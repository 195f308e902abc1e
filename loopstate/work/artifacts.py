"""Put, get and list versioned evidence. The last writer never wins."""

from __future__ import annotations

import hashlib
import json
import re
from base64 import b64decode, b64encode

from loopstate.gate.caller import Caller
from loopstate.model.artifacts import Artifact, Input, Version
from loopstate.model.errors import LoopstateError, Refused
from loopstate.read.cache import digest
from loopstate.repository import commit
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import ARTIFACTS, BLOBS, damaged

MAX_SIZE = 4 << 20


def load_all(t: Transaction) -> list[Artifact]:
    return [t.records.get(key) for key in t.records.names(ARTIFACTS)]


def _find(t: Transaction, name: str, id: str) -> Version:
    if not (artifact := t.records.get(ARTIFACTS + name)):
        raise LoopstateError(f"no artifact is named {name!r}; `loopstate artifact list` shows them")
    found: list[Version] = [v for v in artifact.versions if len(id) >= 6 and v.id.startswith(id)]
    if len(found) != 1:
        newest = " and ".join(f"{name}@{version.id}" for version in artifact.heads)
        raise LoopstateError(f"name one version of {name}. The newest is {newest}.")
    return found[0]


def put(
    repo: Repository,
    caller: Caller,
    name: str,
    content: bytes,
    replaces: list[str],
    inputs: list[str],
) -> tuple[Version, list[Version]]:
    """The version, and the others with which it now conflicts."""
    if not re.fullmatch(r"\w[\w./-]{0,59}", name, re.ASCII):
        raise LoopstateError(
            "an artifact's name is up to 60 letters, digits, '.', '/', '_' and '-'"
        )
    if len(content) > MAX_SIZE:
        raise LoopstateError("an artifact holds at most 4 MiB; store a link to anything larger")
    if len(set(replaces)) > 1:
        caller.require_person("settle a conflict")
    sha256 = hashlib.sha256(content).hexdigest()

    def add(t: Transaction) -> tuple[Version, list[Version]]:
        caller.require_standing(t)
        older = sorted({_find(t, name, id.rpartition("@")[2]).id for id in replaces})
        sources = sorted(
            [n, _find(t, n, id).id] for n, _, id in (text.partition("@") for text in inputs)
        )
        id = hashlib.sha256(json.dumps([sha256, older, sources]).encode()).hexdigest()[:16]
        artifact: Artifact = t.records.get(ARTIFACTS + name) or Artifact(name)
        if all(version.id != id for version in artifact.versions):
            artifact.versions.append(
                Version(
                    id,
                    sha256,
                    len(content),
                    caller.name,
                    t.now,
                    older,
                    [Input(*pair) for pair in sources],
                )
            )
            t.records.put(ARTIFACTS + name, artifact)
            t.records.put(BLOBS + sha256, b64encode(content).decode())
        heads = artifact.heads
        if all(version.id != id for version in heads):
            raise Refused(
                f"this is {name}@{id}, which has been replaced. Give --replaces {heads[0].id}."
            )
        if len(heads) > 1:
            flags = " ".join(f"--replaces {version.id}" for version in heads)
            t.tell(
                f"artifact:{digest(name)[:12]}",
                flags,
                f"{name} has {len(heads)} rival versions. Settle it with: "
                f"loopstate artifact put {name} FILE {flags}",
            )
        elif len(older) > 1:
            t.close_items(f"artifact:{digest(name)[:12]}")
        return _find(t, name, id), [version for version in heads if version.id != id] if len(
            heads
        ) > 1 else []

    return commit.update(repo, add)


def get(t: Transaction, name: str, id: str) -> tuple[Version, bytes]:
    version = _find(t, name, id)
    content = b64decode(t.records.get(BLOBS + version.sha256) or "")
    if hashlib.sha256(content).hexdigest() != version.sha256:
        raise damaged(
            t.records.origin, f"the content of {name}@{version.id} does not match its digest"
        )
    return version, content
