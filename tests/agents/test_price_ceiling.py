import pytest

from loopstate.agents.hooked_run import HookedRun
from loopstate.agents.readings import ModelCall
from loopstate.agents.tally import CallTally
from loopstate.agents.transcripts import Transcripts
from loopstate.model.record import decode, encode
from loopstate.model.terms import AgentName


def hooks(model, cap):
    """For each request of a hooked run: the true price, the hook's, and whether it loaded prices."""
    hooked = HookedRun("a", 1, Transcripts(AgentName.GEMINI, "s", 0, CallTally()))
    for number in range(1, 61):
        hooked = decode(encode(hooked))
        tokens = {"input": 500, "output": 300, "cache_read": 8000 * number}
        hooked.transcripts.tally.add(ModelCall(model=model, tokens=tokens))
        ceiling = hooked.ceiling
        seen = hooked.usd_at_most(cap)
        yield hooked.transcripts.bill.usd(), seen, hooked.ceiling is not ceiling


@pytest.mark.parametrize("cap", [0, 0.5, 3, 7])
@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "gemini-2.5-pro"])
def test_a_cap_is_passed_at_the_right_request(model, cap):
    for exact, seen, _ in hooks(model, cap):
        assert seen >= exact and (seen > cap) == (exact > cap)


@pytest.mark.parametrize(("model", "most_loads"), [("claude-sonnet-4-5", 6), ("unknown", 1)])
def test_few_hooks_load_the_prices(model, most_loads):
    assert 1 <= sum(has_loaded for _, _, has_loaded in hooks(model, cap=50)) <= most_loads
