"""Find the prompt inside the words that a scheduler puts around it."""

from __future__ import annotations

import re

_SCHEDULER = r"(?:schedul|automation|cron|routine|heartbeat)"
# Claude's desktop tasks: an element, which may come after a sentence of the scheduler's own.
_ELEMENT = rf"(?:^|(?<=[.:>] )|(?<=>))[ \t]*<(?P<name>{_SCHEDULER}[\w-]*)(?:\s[^>]*)?>"
# Codex's automations: several lines of `Key: value`.
_HEADER = rf"{_SCHEDULER}[\w -]{{0,30}}:.*\n(?=[\w -]{{1,30}}:)"
_LABEL = rf"\[{_SCHEDULER}[^\]\n]{{0,200}}\]"
_OF_A_PERSON = r"\?[ \t\r]*$|^[ \t]*(?:```|~~~)"  # a question, or a quotation


def wrapped_text(prompt: str) -> str | None:
    """Return what follows the start of a scheduler's wrapper, or None if the prompt has none."""
    opening = re.match(f"{_HEADER}|{_LABEL}", prompt, re.IGNORECASE)
    if opening:
        return prompt[opening.end() :]
    element = re.search(_ELEMENT, prompt, re.IGNORECASE | re.MULTILINE)
    if not element:
        return None
    inside, _, after = prompt[element.end() :].partition(f"</{element['name']}>")
    around = f"{prompt[: element.start()]}\n{after}"
    if re.search(_OF_A_PERSON, around, re.MULTILINE):
        return None
    return inside
