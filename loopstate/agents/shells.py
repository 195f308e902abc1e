"""Find the hooked run that started this command, although no variable of ours names it."""

from __future__ import annotations

import os

from loopstate.agents import hooked_run
from loopstate.agents.adapter import adapter_for
from loopstate.agents.hooked_run import HookedRun
from loopstate.model.site import Site
from loopstate.read.site import hooked_run_files


def own_hooked_run(site: Site) -> HookedRun | None:
    """Return the hooked run that this process was started in."""
    for path in hooked_run_files(site):
        hooked = hooked_run.load(path)
        if hooked and _is_ours(hooked):
            return hooked
    return None


def _is_ours(hooked: HookedRun) -> bool:
    if hooked.result and hooked.person_speaks:  # it is over, and only waits to be logged
        return False
    variable = adapter_for(hooked.transcripts.agent).SESSION_VARIABLE
    if variable in os.environ:
        return os.environ[variable] == hooked.transcripts.session
    if not hooked.client:
        return False
    from loopstate.agents import clients

    return clients.is_our_ancestor(hooked.client)
