"""The shell scripts through which git's hooks reach the guard."""

from __future__ import annotations

from loopstate.model.names import HOOKED_RUN_PREFIX
from loopstate.model.site import PROGRAM_FOLDER

COMMANDS = {
    "pre-commit": "guard --staged",
    "pre-merge-commit": "guard --staged",
    "pre-push": "hook pre-push",
}
FOLDER = "hooks.loopstate"  # in git's own folder
GUARD_FILE = f"{FOLDER}/guard.sh"
GUARD_PATH = f'"$(git rev-parse --git-common-dir)/{GUARD_FILE}"'  # as a shell finds it
CALL = f'loopstate_guard={GUARD_PATH}; [ ! -f "$loopstate_guard" ] || . "$loopstate_guard"\n'

GUARD = f"""\
# git's hooks read this first. It judges a loop's change, and ends the hook if that is refused.
# With no loop named and no hooked run under way, a person is at work.
# To take the guard out of the hooks, delete this folder.
loopstate_shared=$(git rev-parse --git-common-dir)
loopstate_may_be_a_loop() {{
    set -- "$loopstate_shared"/loopstate*/{HOOKED_RUN_PREFIX}*
    [ -n "${{LOOPSTATE_LOOP-}}" ] || [ -e "$1" ]
}}
loopstate_run() (
    PATH="$PATH:$loopstate_shared/{PROGRAM_FOLDER}"
    exec loopstate "$@"
)
if loopstate_may_be_a_loop; then
    case "${{0##*/}}" in
    pre-commit | pre-commit.legacy | pre-merge-commit | pre-merge-commit.legacy)
        loopstate_run {COMMANDS["pre-commit"]} || exit
        ;;
    pre-push | pre-push.legacy)
        loopstate_refs=$(cat)
        if [ -n "$loopstate_refs" ]; then
            printf '%s\\n' "$loopstate_refs" | loopstate_run {COMMANDS["pre-push"]} || exit
            # The rest of the hook needs the same input.
            exec <<END
$loopstate_refs
END
        fi
        ;;
    esac
fi
"""

_HEADER = "#!/bin/sh\n# Written by `loopstate init`.\n"
_UPLOAD_TO_LFS = """\
# Git LFS cannot install its own hook over this one, and need not: these lines do its upload.
if [ -d "$(git rev-parse --git-common-dir)/lfs" ] || git config lfs.storage >/dev/null; then
    ! command -v git-lfs >/dev/null || exec git lfs pre-push "$@"
fi
"""
_FIND_PROJECTS_HOOK = f"""\
# The project's own hook is in the folder that core.hooksPath would name without this one.
folder=$(git config --type=path --get-all core.hooksPath | {{
    while IFS= read -r value; do
        case "$value" in */{FOLDER}) ;; *) last=$value ;; esac
    done
    printf %s "${{last-}}"
}})
folder=${{folder:-$(git rev-parse --git-common-dir)/hooks}}
"""


def alone(hook: str) -> str:
    return _HEADER + CALL + _last_step(hook)


def before_kept(hook: str, kept_folder: str) -> str:
    """Write a hook that also runs the earlier one, which now lies in a folder beside the hooks'."""
    find = f'folder="$(git rev-parse --git-common-dir)/{kept_folder}"\n'
    return _HEADER + CALL + find + _hand_over(hook)


def forwarding(hook: str) -> str:
    """Write a hook for our own folder, which stands in front of the project's."""
    call = CALL if hook in COMMANDS else ""
    return _HEADER + call + _FIND_PROJECTS_HOOK + _hand_over(hook)


def _hand_over(hook: str) -> str:
    return f'[ ! -x "$folder/{hook}" ] || exec "$folder/{hook}" "$@"\n' + _last_step(hook)


def _last_step(hook: str) -> str:
    return _UPLOAD_TO_LFS if hook == "pre-push" else ""
