"""Take secrets out of text: the values of secret-looking variables, and keys of known shapes.

The ledger's records and the log's lines pass `scrubbed_json` as they are written. Messages pass
`scrubbed` in `wording.py`, before they are cut short, since half a key has no shape.
"""

from __future__ import annotations

import json
import os
import re
from functools import lru_cache

from loopstate.model.names import NOTIFY_VARIABLE

REMOVED = "[redacted]"

_STARTS_A_WORD = r"(?<![A-Za-z0-9])"  # or `task-ant-colony` would hold a key
# Each shape has a piece of plain text, so that most calls compile no pattern.
_SHAPES = {
    **{f"gh{kind}_": rf"gh{kind}_[A-Za-z0-9]{{16,}}" for kind in "pousr"},  # GitHub
    "github_pat_": r"github_pat_\w{20,}",
    "glpat-": r"glpat-[\w-]{20,}",  # GitLab
    "sk-": _STARTS_A_WORD  # Anthropic, OpenAI, OpenRouter and others
    + r"sk-(?:(?:ant|proj|svcacct|admin|or-v1)-[\w-]{16,}|[A-Za-z0-9]{20,})",
    "AIza": r"AIza[\w-]{35,}",  # Google
    "ya29.": r"ya29\.[\w-]{20,}",
    "GOCSPX-": r"GOCSPX-[\w-]{20,}",
    "AKIA": _STARTS_A_WORD + r"AKIA[A-Z0-9]{16}\b",  # AWS
    "ASIA": _STARTS_A_WORD + r"ASIA[A-Z0-9]{16}\b",
    "xox": r"xox[a-z]-\d[\w-]{10,}",  # Slack
    "xapp-": r"xapp-\d-[\w-]{10,}",
    "hooks.slack.com": r"(?<=hooks\.slack\.com/services/)[\w/]{20,}",
    "/api/webhooks/": r"(?<=/api/webhooks/)\d{15,}/[\w-]{30,}",  # Discord
    "k_live_": r"[sr]k_live_[A-Za-z0-9]{16,}",  # Stripe
    "k_test_": r"[sr]k_test_[A-Za-z0-9]{16,}",
    "npm_": r"npm_[A-Za-z0-9]{36,}",
    "pypi-": r"pypi-Ag[\w-]{30,}",
    "hf_": _STARTS_A_WORD + r"hf_[A-Za-z0-9]{30,}",  # Hugging Face
    "gsk_": r"gsk_[A-Za-z0-9]{40,}",  # Groq
    "xai-": r"xai-[A-Za-z0-9]{40,}",
    "SG.": r"SG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    "eyJ": r"(?<![\w-])eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*",  # a JSON web token
    "Bearer ": r"(?<=Bearer )[\w.~+/=-]{20,}",
    "PRIVATE KEY": r"(?s)-----BEGIN[A-Z ]{1,20}PRIVATE KEY.*?(?:-----END[A-Z ]+-----|\Z)",
}

# Of a variable's name:
_SECRET_WORDS = {"KEY", "PAT", "PASS", "AUTH", "DSN", "JWT", "COOKIE", "WEBHOOK", "CREDS"}
_SECRET_ENDINGS = (
    *("TOKEN", "SECRET", "SECRETS", "PASSWORD", "PASSWD", "PASSPHRASE"),
    *("APIKEY", "CREDENTIAL", "CREDENTIALS"),
)
_HARMLESS_WORDS = {"PUBLIC", "CACHE"}
_HARMLESS_LAST_WORDS = {"FILE", "PATH", "DIR", "SOCK", "NAME", "USER", "TYPE", "METHOD", "LIMIT"}

_SHORTEST_SECRET = 8
_LONGEST_WORD = 11  # letters, as in `production`
_SHORTEST_PIECE = 16  # of a value that has several lines or words

# Fields that are compared or looked up, so that any change would break them.
_EXACT_FIELDS = {
    *("@", "id", "run_id", "agent_run_id", "replaces", "key", "name", "token", "salt", "sha256"),
    *("loop", "pattern", "holder", "owner", "by", "producer", "blocked_by", "agent"),
    *("target", "targets", "acting_on", "dropped", "changed", "path", "paths", "scratch"),
    *("branch", "into", "base", "commit", "commits", "own_commits", "main_commit"),
    *("fingerprint", "lapsed_at", "inputs", "conflict", "transcript", "prompts"),
    *("notify", "output"),  # a command of this clone's own, and base64
}


def is_secret_name(name: str) -> bool:
    """Say whether an environment variable's name suggests that its value is a secret."""
    name = name.upper()
    if name == NOTIFY_VARIABLE or name.endswith("_PWD"):
        return True
    words = name.replace("-", "_").split("_")
    if name.startswith("GIT_CONFIG_KEY_") or words[-1] in _HARMLESS_LAST_WORDS:
        return False
    if any(word.endswith(_SECRET_ENDINGS) for word in words):
        return True
    return not _SECRET_WORDS.isdisjoint(words) and _HARMLESS_WORDS.isdisjoint(words)


def has_a_secrets_shape(text: str) -> bool:
    return any(sign in text and re.search(shape, text) for sign, shape in _SHAPES.items())


def scrubbed(text: str) -> str:
    """Replace each secret in a text."""
    if len(text) < _SHORTEST_SECRET:
        return text
    for value in _secret_values():
        text = text.replace(value, REMOVED)
    for sign, shape in _SHAPES.items():
        if sign in text:
            text = re.sub(shape, REMOVED, text)
    return text


def scrubbed_json(text: str) -> str:
    """Replace each secret in the fields of compact JSON, but for those that name something."""
    signs = [*_SHAPES, *(json.dumps(value)[1:-1] for value in _secret_values())]
    if not any(sign in text for sign in signs):
        return text
    return json.dumps(_scrubbed_fields(json.loads(text), is_exact=True), separators=(",", ":"))


def _scrubbed_fields(value: object, is_exact: bool) -> object:
    if isinstance(value, dict):
        return {key: _scrubbed_fields(each, key in _EXACT_FIELDS) for key, each in value.items()}
    if isinstance(value, list):
        return [_scrubbed_fields(each, is_exact) for each in value]
    if isinstance(value, str) and not is_exact:
        return scrubbed(value)
    return value


def _secret_values() -> list[str]:
    """List the values of the secret-looking variables.

    The longest comes first, since one may hold another.
    """
    found: set[str] = set()
    for name in _secret_names(tuple(os.environ)):
        value = os.environ.get(name, "").strip()
        pieces = [each for each in value.replace(",", " ").split() if len(each) >= _SHORTEST_PIECE]
        found.update(each for each in (value, *pieces) if not _is_ordinary(each))
    return sorted(found, key=len, reverse=True)


@lru_cache(maxsize=1)
def _secret_names(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if is_secret_name(name)]


def _is_ordinary(value: str) -> bool:
    """Say whether a value is short, or a plain word, a small number or a path."""
    if len(value) < _SHORTEST_SECRET:
        return True
    if len(value) <= _LONGEST_WORD and (value.isdigit() or _is_a_word(value)):
        return True
    # A key in base64 may start with a slash too, but hardly has no capital letter.
    is_like_a_path = value.startswith(("~/", "./", "../")) or (value[0] == "/" and value.islower())
    return is_like_a_path or (value[0] == "/" and os.path.exists(value))


def _is_a_word(value: str) -> bool:
    return value.isalpha() and (value[1:].islower() or value.isupper())
