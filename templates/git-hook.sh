#!/bin/sh
# Judges a loop's change. With no loop named, a person is at work, and nothing is checked.
[ -n "$LOOPSTATE_LOOP" ] || exit 0
exec loopstate {{ command }}
