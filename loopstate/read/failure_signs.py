"""Why a command failed, in our own phrases. Its output may hold secrets, so none is quoted."""

from __future__ import annotations

import re

from loopstate.read.syntax.inline import without_colours
from loopstate.system import signals

_LINES_READ = 30
_LONGEST_LINE = 400  # characters that are read from each end of a line
_SHELL_ADDS = 128  # to the number of the signal that ended its command

NOT_FOUND = "a command was not found"
DENIED = "permission was denied"
TESTS_FAILED = "tests failed"
_KILLED = "it was killed, perhaps for lack of memory"
# In one line, the first that fits decides.
_SIGNS = {
    "the disk is full": r"no space left on device|\benospc\b|disk quota exceeded|disk is full",
    "it ran out of memory": r"out of memory|\bmemoryerror\b|cannot allocate memory|\benomem\b"
    r"|oomkilled|bad_alloc",
    TESTS_FAILED: r"\b[1-9]\d* (?:tests? |specs? )?(?:failed|failing)\b|^failed \S+::"
    r"|\btests? (?:result: |run |suite )?failed|^failed \((?:failures|errors)=|^(?:--- )?fail\b"
    r"|^not ok \d|^(?:#|ℹ) fail [1-9]|\d (?:examples?|tests?|assertions), [1-9]\d* failures?"
    r"|tests run: \d+, failures: [1-9]|there (?:are|were) (?:test failures|failing tests)",
    "the agent reached its limit of turns": r"max(?:imum)?[ _-](?:number of |session )?turns",
    "the prompt is too long for the model": r"prompt is too long|context[ _]length[ _]exceeded"
    r"|exceeds the context window",
    "git met a conflict": r"^conflict \(|merge conflict|automatic merge failed|unmerged files"
    r"|could not apply [0-9a-f]{7}|resolve all conflicts|unresolved conflict",
    "uncommitted changes are in git's way": r"would be overwritten by|you have unstaged changes"
    r"|commit (?:your changes )?or stash them",
    "git had nothing to commit": r"^nothing (?:added )?to commit|^no changes added to commit",
    "git has no name or email to commit with": r"tell me who you are|empty ident name"
    r"|unable to auto-detect email",
    "another git process holds a lock": r"\.lock'?: file exists|another git process",
    "it is not logged in": r"not logged in|please (?:log|sign) ?in|\b(?:auth|codex|npm) login\b"
    r"|run /login|authentication (?:failed|required)|bad credentials|could not read username"
    r"|permission denied \(publickey|\b401\W+unauthori[sz]ed|\bhttp 401\b|set an auth method"
    r"|no authentication information",
    "the remote rejected a push": r"\[(?:remote )?rejected\]|failed to push some refs",
    "a module is missing": r"modulenotfounderror|no module named|cannot find (?:module|package)"
    r"|module_not_found|cannot load such file|error while loading shared libraries",
    NOT_FOUND: r"command not found|^\S*sh: .*: not found$|executable file not found"
    r"|^\S*env: .*no such file|\bspawn \S+ enoent",
    DENIED: r"permission denied|\beacces\b|\beperm\b|operation not permitted"
    r"|read-only file system",
    "a certificate was not trusted": r"certificate.verify.failed|certificate (?:problem|has exp)"
    r"|self.signed certificate",
    "the network failed": r"could not resolve host|connection (?:refused|reset|timed out)"
    r"|network is unreachable|failure in name resolution|name or service not known"
    r"|\b(?:econnrefused|econnreset|enotfound|eai_again|etimedout)\b|failed to connect to",
    "a file or folder is missing": r"no such file|\benoent\b|filenotfounderror|can't cd to",
    "a variable is not set": r"unbound variable|parameter (?:null or )?not set",
    "a command was given wrong arguments": r"(?:unknown|unrecognized|invalid|illegal|unexpected) "
    r"(?:option|argument|flag)",
    "there is a syntax error": r"syntax ?error|indentationerror",
    "the build failed": r"build fail(?:ed|ure)|compilation (?:failed|terminated|error)"
    r"|could not compile|\berror ts\d+",
}
# These are often the last word on something that the lines above tell better.
_VAGUE_SIGNS = {
    "an assertion failed": r"assertionerror|assertion.* failed",
    "the program crashed": r"^traceback \(most recent|^panic: |panicked at|^exception in thread"
    r"|^node\.js v\d|segmentation fault",
}
_OF_CODE = {124: "a time limit of its own ran out", 126: DENIED, 127: NOT_FOUND}


def how_it_ended(code: int, tail: bytes) -> str:
    """Say how a command ended, such as `exited with 1: tests failed`.

    `tail` is the end of the command's output.
    """
    phrase = _phrase_for(code, _last_lines(tail))
    if phrase:
        return f"exited with {code}: {phrase}"
    return f"exited with {code}"


def _phrase_for(code: int, lines: list[str]) -> str:
    number = -code if code < 0 else code - _SHELL_ADDS
    if number == signals.KILL:
        return _KILLED
    if number in signals.SENT:
        return "it was stopped by a signal"
    if number in signals.CRASHES:
        if re.search(_SIGNS["it ran out of memory"], "\n".join(lines)):
            return "it ran out of memory"
        return "the program crashed"
    if code in _OF_CODE:
        return _OF_CODE[code]
    if not lines:
        return "it printed nothing"
    return _latest_sign(lines, _SIGNS) or _latest_sign(lines, _VAGUE_SIGNS)


def _last_lines(tail: bytes) -> list[str]:
    """Take the output's last lines, in lower case.

    JSON rows are left out: there an agent quotes errors that it got past.
    """
    lines: list[str] = []
    for line in without_colours(tail.decode(errors="replace")).lower().splitlines():
        line = line.strip()
        if len(line) > 2 * _LONGEST_LINE:
            line = f"{line[:_LONGEST_LINE]} {line[-_LONGEST_LINE:]}"
        if line.endswith("}") and (line.startswith('{"') or not lines) and '":' in line:
            line = "{}"
        if line:
            lines.append(line)
    return lines[-_LINES_READ:]


def _latest_sign(lines: list[str], signs: dict[str, str]) -> str:
    for line in reversed(lines):
        for phrase, sign in signs.items():
            if re.search(sign, line):
                return phrase
    return ""
