"""Two loops that act start in the same minute.

They look at the repository at one moment, and race for the same work. `loopstate plan` proposes
staggered starts.
"""

from loopstate.decide.starts import USUAL_WEEK, clashes
from loopstate.lint.findings import Context, Finding, Findings
from loopstate.model.clock import local
from loopstate.model.terms import Severity

SEVERITY = Severity.WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m\n"}
AFTER = {"LOOP.md": "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m at :02\n"}


def check(c: Context) -> Findings:
    for clash in clashes(c.s.policy, USUAL_WEEK):
        high, low = clash.higher, clash.lower
        message = (
            f"{low.id} and {high.id} both start at {local(clash.at, c.s.tz):%H:%M}; "
            "`loopstate plan` staggers them"
        )
        yield Finding(
            low.place("cadence"), message, [(high.place("cadence"), f"{high.id}'s cadence")]
        )
