#!/bin/sh
# Judges a loop's change. With no loop named and no agent's tick under way, a person is at work.
shared=$(git rev-parse --git-common-dir)
set -- "$shared"/loopstate*/{{ tick }}*
[ -n "$LOOPSTATE_LOOP" ] || [ -e "$1" ] || exit 0
PATH="$PATH:$shared/{{ programs }}"
exec loopstate {{ command }}
