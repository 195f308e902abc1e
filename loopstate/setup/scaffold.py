"""How `init` writes a file: what exists is kept, and at most added to."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

import jinja2

from loopstate.model.text_lines import split_lines
from loopstate.model.word import Word
from loopstate.repository.files import Repository
from loopstate.system.files import make_folder, read_bytes, splice


class Fate(Word):
    CREATED = "created"
    EXTENDED = "extended"
    KEPT = "kept"


class Scaffold:
    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.fates: dict[str, Fate] = {}  # by the file's name

    def write(self, name: str, text: str, addition: str = "", unless: str = "") -> Fate:
        """Create a file with the text. If it exists, append the addition.

        Nothing is appended to a file that holds the addition already, or the text `unless`.
        """
        sign_of_addition = (unless or addition).strip().encode()

        def create_or_extend(data: bytes | None) -> bytes:
            if data is None:
                return text.encode()
            if not addition or sign_of_addition in data:
                return data
            return _appended(data, addition)

        return self.change(self.repo.reader.spelled(name), create_or_extend)

    def exclude_in_this_clone(self, patterns: str) -> None:
        """Have git ignore these lines' paths in all of the clone's worktrees."""
        path = f"{self.repo.site.git_dir}/info/exclude"
        make_folder(os.path.dirname(path), inside=self.repo.site.git_dir)
        splice(path, lambda data: _appended(data, patterns) if data else patterns.encode())

    def change(self, name: str, change: Callable[[bytes | None], bytes | None]) -> Fate:
        path = self.repo.site.path(name)
        before = read_bytes(path)
        make_folder(os.path.dirname(path), inside=self.repo.site.root)
        splice(path, change)
        if before is None or self.fates.get(name) == Fate.CREATED:
            self.fates[name] = Fate.CREATED
        elif read_bytes(path) == before:
            self.fates.setdefault(name, Fate.KEPT)
        else:
            self.fates[name] = Fate.EXTENDED
        return self.fates[name]


def _appended(data: bytes, addition: str) -> bytes:
    """Append text on a line of its own, and with the file's own line ending."""
    _, _, ending = split_lines(data)
    if not data.endswith(ending):
        data += ending
    return data + addition.encode().replace(b"\n", ending)


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    package = Path(__file__).parent.parent
    # A wheel has the templates inside the package; a checkout has them beside it.
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([package / "templates", package.parent / "templates"]),
        autoescape=jinja2.select_autoescape(["html"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
