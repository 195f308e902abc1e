"""What passes from a supervised run to the one that comes after it."""

from __future__ import annotations

import json

from loopstate.agents.earlier_work import EarlierWork
from loopstate.agents.stream_text import StreamText
from loopstate.model.ledger import Lease
from loopstate.model.results import as_json
from loopstate.model.runs import MAX_SUMMARY
from loopstate.model.wording import one_line
from loopstate.store.kept_output import KeptOutput, Part


def summary_in(kept: KeptOutput) -> str:
    """Find an agent's last message in what its command printed."""
    text = StreamText()
    for piece in kept.pieces(Part.COMMAND):
        if piece.left_out:
            text.skip()
        text.feed(piece.data)
    text.finish()
    return one_line(text.last_words, MAX_SUMMARY)


def earlier_work_as_variable(work: EarlierWork) -> str:
    """Spell a loop's earlier fixes as JSON, for LOOPSTATE_PROPOSALS."""
    return json.dumps(as_json(work), ensure_ascii=False)


def as_variable(lease: Lease) -> str:
    """Spell what a run was handed as JSON, for LOOPSTATE_AFTER."""
    return json.dumps(
        {handover.loop: as_json(handover) for handover in lease.handed}, ensure_ascii=False
    )
