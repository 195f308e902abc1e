"""The one issue that shows the newest audit."""

from __future__ import annotations

from loopstate.github.gh import NoAnswer, known_shape
from loopstate.github.hub import Hub

_LABEL = "loopstate"  # only people with a role can give a label, so no stranger's issue has it
_MARK = "<!-- loopstate writes this issue. An edit here does not last. -->"
_EXISTS = 422


@known_shape()
def show(hub: Hub, page: str) -> str:
    """Put a page in the issue, and give its address. One that a person has closed stays closed."""
    body = f"{_MARK}\n{page}"
    for issue in hub.get(f"issues?labels={_LABEL}&state=all&direction=asc&per_page=100"):
        if (issue["body"] or "").startswith(_MARK):
            return str(hub.send("PATCH", f"issues/{issue['number']}", body=body)["html_url"])
    try:
        hub.send("POST", "labels", name=_LABEL)
    except NoAnswer as error:
        if error.status != _EXISTS:
            raise
    return str(
        hub.send("POST", "issues", title="Loop audit", body=body, labels=[_LABEL])["html_url"]
    )
