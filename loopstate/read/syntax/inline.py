"""Markdown's marks within a line."""

from __future__ import annotations

import re
import unicodedata


def plain(text: str) -> str:
    """Strip a text of inline marks. It is not for globs, whose stars it drops."""
    text = without_links(unicodedata.normalize("NFKC", text))
    if "<" in text or "&" in text:
        text = re.sub(r"</?(?:br|b|i|em|strong|code|kbd) ?/?>|&nbsp;", " ", text)
    for mark in "*`\\\u200b\ufe0f":
        text = text.replace(mark, "")
    if "_" in text:
        text = re.sub(r"(?<!\w)_+|(?<!_)_++(?!\w)", "", text)
    return " ".join(text.split())


def not_struck_out(text: str) -> str:
    if "~~" not in text:
        return text
    return re.sub(r"~~[^~]*~~", "", text).strip()


def without_colours(text: str) -> str:
    """Strip a terminal's codes from its output, or from text that was pasted from it."""
    if "\x1b" not in text:
        return text
    return re.sub(r"\x1b\[[\d;]*[A-Za-z]", "", text)


def without_links(text: str) -> str:
    if "](" not in text:
        return text
    return re.sub(r"!?\[([^][]*)\]\([^()]*\)", r"\1", text)


def without_remarks(text: str) -> str:
    if "(" in text:
        text = re.sub(r"\([^()]*\)", " ", text)
    return " ".join(text.split())


def remarks(text: str) -> list[str]:
    return re.findall(r"[(（]([^()（）]*)[)）]", without_links(text))


def code_spans(text: str) -> list[str]:
    return text.split("`")[1:-1:2]
