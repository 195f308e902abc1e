"""A command that a hook's tick starts is that loop's, although no variable of ours says so."""

from __future__ import annotations

import os

from loopstate.agents import hooked_run
from loopstate.agents.adapter import adapter_for
from loopstate.agents.hooked_run import HookedRun
from loopstate.model.site import Site
from loopstate.read.site import hooked_run_files


def own_tick(site: Site) -> HookedRun | None:
    """The tick that this process was started in."""
    for path in hooked_run_files(site):
        tick = hooked_run.load(path)
        if tick and _is_ours(tick):
            return tick
    return None


def _is_ours(tick: HookedRun) -> bool:
    if tick.result and tick.person_speaks:  # it is over, and only waits to be logged
        return False
    variable = adapter_for(tick.transcripts.agent).SESSION_VARIABLE
    if variable in os.environ:
        return os.environ[variable] == tick.transcripts.session
    if not tick.client:
        return False
    from loopstate.agents import clients

    return clients.is_our_ancestor(tick.client)
