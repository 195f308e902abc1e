"""Today's spend has passed a cap.

The gate skips the loop until tomorrow. Find the run that overshot.
"""

from loopstate.lint.examples import budget, log
from loopstate.lint.findings import WARNING, Context, Finding, Findings
from loopstate.model.wording import amount

SEVERITY = WARNING
TIMELY = True
BEFORE = budget("CI Sweeper | 96 | 1M") | log("09:00", tokens=1_200_000)
AFTER = budget("CI Sweeper | 96 | 1M") | log("09:00", tokens=200_000)


def check(c: Context) -> Findings:
    policy, history = c.s.policy, c.s.history
    caps = [
        (n.id, history.tokens_today(n.id), n.daily_tokens, n.place("daily_tokens")) for n in c.loops
    ]
    if policy.daily_tokens is not None:
        caps.append(
            (
                "all loops",
                history.tokens_today(),
                policy.daily_tokens,
                policy.places["daily_tokens"],
            )
        )
    for name, spent, cap, place in caps:
        if cap is not None and spent > cap:
            yield Finding(
                place, f"{name} spent {amount(spent)} tokens today, and the cap is {amount(cap)}"
            )
