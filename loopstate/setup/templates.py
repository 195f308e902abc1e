"""Fill in the files under templates/."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import jinja2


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
