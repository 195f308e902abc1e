import json

from loopstate.agents import prices
from loopstate.agents.tally import CallTally
from loopstate.agents.transcripts import Transcripts
from loopstate.model.record import decode, encode
from loopstate.model.terms import AgentName


def test_a_price_is_kept_between_hooks_until_a_call_is_counted(tmp_path, monkeypatch):
    asked = []

    def list_price(model, tokens, calls):
        asked.append(calls)
        return float(calls)

    monkeypatch.setattr(prices, "list_price", list_price)
    path = tmp_path / "session.jsonl"
    stored = encode(Transcripts(AgentName.GEMINI, "s", 0, CallTally(), str(path)))
    for calls in (1, 2):
        row = {"id": f"call-{calls}", "model": "m", "tokens": {"total": 9, "input": 5}}
        with path.open("a") as file:
            file.write(json.dumps(row) + "\n")
        for _hook in range(2):
            transcripts = decode(stored)
            transcripts.catch_up()
            assert transcripts.usd() == calls
            stored = encode(transcripts)
    assert asked == [1, 2]
