"""Which repository on GitHub is ours. Left to itself, gh would prefer `upstream` or GH_REPO."""

from __future__ import annotations

import os
import re

from loopstate.github.gh import Gh, NoAnswer, real_ssh_host
from loopstate.model.record import Record
from loopstate.system.git import git_text

_GITHUB = "github.com"
_ITS_OTHER_NAMES = ("www.github.com", "ssh.github.com")
_HOST = r"(?:[^/@]*@)?(?P<host>\w[\w.-]*)"
_NAME = r"(?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/*"
_URL = rf"(?P<scheme>[a-z+]+)://{_HOST}(?::\d+)?/{_NAME}"
_SHORT_SSH = rf"(?P<scheme>){_HOST}:/?{_NAME}"


class NotOnGitHub(NoAnswer):
    pass


class Address(Record):
    host: str
    name: str  # OWNER/REPO

    def __str__(self) -> str:
        return f"{self.host}/{self.name}"


def find_address(gh: Gh, remote: str) -> Address:
    """Find our repository on GitHub.

    `remote` is a name or a URL. Only if it is not on GitHub is anything else tried.
    """
    urls = _urls_by_remote(gh.folder)
    others = [url for name in urls if name not in (remote, "upstream") for url in urls[name]]
    for url in [*urls.get(remote, [remote]), *_url_from_environment(), *others]:
        address = _address_of(gh, url)
        if address:
            return address
    raise NotOnGitHub("no remote is on github.com, on GH_HOST or on a host that gh is logged in to")


def _urls_by_remote(folder: str) -> dict[str, list[str]]:
    """List each remote's URLs.

    They come as `insteadOf` rewrites them, which may spell out a host, and as written, before a
    mirror.
    """
    rewritten = git_text(folder, "remote", "-v", check=False)
    written = git_text(folder, "config", "--get-regexp", r"^remote\..*\.url$", check=False)
    pairs = re.findall(r"(?m)^(\S+)\t(\S+) \(fetch\)", rewritten)
    pairs += re.findall(r"(?m)^remote\.(\S+)\.url (\S+)", written)
    urls: dict[str, list[str]] = {}
    for name, url in dict.fromkeys(pairs):
        urls.setdefault(name, []).append(url)
    return urls


def _url_from_environment() -> list[str]:
    """Read GH_REPO as a URL. GH_REPO is a URL, HOST/OWNER/REPO or OWNER/REPO."""
    named = os.environ.get("GH_REPO", "")
    if not named:
        return []
    if ":" in named:
        return [named]
    if named.count("/") == 1:
        named = f"{os.environ.get('GH_HOST') or _GITHUB}/{named}"
    return [f"https://{named}"]


def _address_of(gh: Gh, url: str) -> Address | None:
    parts = re.fullmatch(_URL, url) or re.fullmatch(_SHORT_SSH, url)
    if not parts:
        return None
    host = parts["host"].lower()
    is_ssh = not parts["scheme"] or "ssh" in parts["scheme"]
    if is_ssh and not _is_named_as_github(host):
        host = real_ssh_host(host, gh.time_left)
    if host in _ITS_OTHER_NAMES:
        host = _GITHUB
    # gh would send an enterprise token to whichever host it is given.
    if _is_named_as_github(host) or _has_login(gh, host):
        return Address(host, parts["name"])
    return None


def _is_named_as_github(host: str) -> bool:
    return host in (_GITHUB, *_ITS_OTHER_NAMES, os.environ.get("GH_HOST", "").lower())


def _has_login(gh: Gh, host: str) -> bool:
    try:
        return gh.has_login(host)
    except NoAnswer:
        return False
