"""Say what loopstate reads, calls and decides, if LOOPSTATE_DEBUG is set."""

from __future__ import annotations

import os

from loopstate.model.wording import one_line

VARIABLE = "LOOPSTATE_DEBUG"


def trace(*words: object) -> None:
    """Log one line, with its secrets removed, to the logger `loopstate`."""
    if os.environ.get(VARIABLE, "") in ("", "0"):
        return
    import logging  # which would cost every decision 10 ms

    logger = logging.getLogger("loopstate")
    logger.setLevel(logging.DEBUG)
    if not logger.hasHandlers():  # a program that imports us may have its own
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("debug %(relativeCreated)5d ms  %(message)s"))
        logger.addHandler(handler)
    logger.debug("%s", one_line(" ".join(map(str, words))))
