"""Two loops that act start in the same minute.

They look at the repository at one moment, and race for the same work. `loopstate plan` proposes
staggered starts.
"""

from loopstate.decide.scheduling import USUAL_WEEK, clashes
from loopstate.lint.findings import WARNING, Context, Finding, Findings
from loopstate.model.clock import local

SEVERITY = WARNING
BEFORE = {"LOOP.md": "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m\n"}
AFTER = {"LOOP.md": "- CI Sweeper: /loop 15m\n- PR Babysitter: /loop 10m at :02\n"}


def check(c: Context) -> Findings:
    for high, low, at in clashes(c.s.policy, USUAL_WEEK):
        message = (
            f"{low.id} and {high.id} both start at {local(at, c.s.tz):%H:%M}; "
            "`loopstate plan` staggers them"
        )
        yield Finding(
            low.place("cadence"), message, [(high.place("cadence"), f"{high.id}'s cadence")]
        )
