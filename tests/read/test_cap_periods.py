"""Caps for an hour, a week and a month in prose, and caps on the runs of all loops."""

import pytest

ONE = "# Loops\n\n| Loop | Cadence | Level |\n|-|-|-|\n| Weeder | 1d | L2 |\n"
TWO = ONE + "| Mower | 1d | L2 |\n"


def cases(groups):
    pairs = [(text, wanted) for wanted, texts in groups.items() for text in texts]
    return pytest.mark.parametrize(("text", "wanted"), pairs)


def doubts(project):
    return ["?"] * len(project.problems)


@cases({
    "1M tokens a day, 2M tokens a month": [
        "- Max tokens/day: 1M\n- Max tokens/month: 2M", "- Max tokens: 1M/day, 2M/month",
        "- Budget: 2M/month and 1M/day", "- Budget: 1M tokens/day; 2M/mo", "- Max tokens/day: 1M (2M/month)",
        "- Max tokens/day: 1M (at most 2M a month)", "- Max tokens/day: 1M, monthly: 2M",
        "- Token caps: 1M daily, 2M monthly", "- Daily token cap: 1M\n- Monthly token cap: 2M",
        "- Budget: 1M/day · 2M/month", "- Weeder: 1M/day, 2M/month", "## Limits\n- 1M tokens/day\n- 2M tokens/month",
        "## Daily limits\n- Tokens: 1M\n## Monthly limits\n- Tokens: 2M",
        "| Loop | Max tokens/day | Max tokens/month |\n|-|-|-|\n| Weeder | 1M | 2M |",
        "| Loop | Budget |\n|-|-|\n| Weeder | 1M/day, 2M/month |",
        "| Loop | Max tokens/day |\n|-|-|\n| Weeder | 1M (2M/month) |",
        "| Period | Token limit |\n|-|-|\n| Day | 1M |\n| Month | 2M |",
        "At most 1M tokens a day and 2M a month.", "At most 1M tokens a day, 2M a month.",
        "Never spend more than 1M tokens a day or 2M tokens a month.", "Keep it under 1M tokens a day (2M a month).",
        "- Max tokens/day: 1M\n\nNever use more than 2M tokens a month.",
        "```yaml\nmax_tokens_per_day: 1000000\nmax_tokens_per_month: 2000000\n```",
        "- Tageslimit: 1M Tokens\n- Monatslimit: 2M Tokens", "- Maximale Tokens: 1M/Tag, 2M/Monat",
        "Höchstens 1M Tokens pro Tag und 2M pro Monat.", "- Límite diario de tokens: 1M\n- Límite mensual de tokens: 2M",
        "- Plafond de jetons : 1M par jour, 2M par mois", "- Limite de tokens: 1M por dia, 2M por mês",
        "- 每日 token 上限：100万\n- 每月 token 上限：200万", "每日最多 100万 tokens，每月 200万。",
        "- 1日あたりのトークン上限: 100万\n- 月間トークン上限: 200万", "- 일일 토큰 한도: 1M\n- 월간 토큰 한도: 2M",
    ],
    "$15.00 a week, $50.00 a month": [
        "- Budget: $15/week, $50/month", "Spend at most $15 a week and $50 a month.",
        "- Weekly spending limit: $15\n- Monthly API budget: $50", "Weekly spend must not exceed $15. The monthly cap is $50.",
        "| Loop | Max $/week | Max cost/month |\n|-|-|-|\n| Weeder | 15 | $50 |",
    ],
    "4 runs an hour": [
        "- Max runs/hour: 4", "- Rate limit: 4 runs/hour", "- Max runs: 4 an hour", "No more than four runs an hour.",
        "Run at most 4 times per hour.", "- Hourly run limit: 4", "- 每小时最多运行次数：4", "- Maximale Läufe pro Stunde: 4",
    ],
    "4 runs an hour, 20 runs a day": [
        "- Max runs: 20/day, 4/hour", "At most 4 runs an hour and 20 a day.",
        "| Loop | Max runs/hour | Max runs/day |\n|-|-|-|\n| Weeder | 4 | 20 |",
    ],
    "1M tokens a day": [
        "- Max tokens/day: 1M; warn at 9M/month",
        "- Max tokens/day (reviewed weekly): 1M",
        "- Max tokens/day: 1M\n- Expected tokens/month: 9M",
        "| Loop | Max tokens/day | Est. tokens/month |\n|-|-|-|\n| Weeder | 1M | 9M |",
    ],
    "1M tokens a day, ?": [
        "- Max tokens/day: 1M\n- Max tokens/hour: 100k", "- Max tokens: 1M/day, 100k/hour", "- Max tokens/day: 1M\n- Max runs/week: 9",
        "- Max tokens/day: 1M\n- Annual budget: $900", "At most 1M tokens a day and 90M a year.",
        "| Loop | Max tokens/day | Max tokens/hour |\n|-|-|-|\n| Weeder | 1M | 100k |",
    ],
    "?": [
        "Spend at most $900 a year.", "The loop may use at most 50k tokens an hour.",
        "- Max tokens per 5-hour window: 200k", "- Max tokens per 2 weeks: 5M", "- Bi-weekly token cap: 5M",
        "- Monthly cap: €50",
        "- Jahresbudget: 90M Tokens", "- Max tokens/hour: 1OOk",
    ],
    "": [
        "- Plan: Claude Max, $200/month", "We are on the Max plan at $100 a month.",
        "## Estimates\n- Tokens/month: 9M",
        "- Actions limit: 2000 minutes/month",
        "- Max run time: 1 hour", "- Max PRs per week: 5", "- Max iterations per run: 3",
        "## Costs\n| Loop | Runs/month | Tokens/month |\n|-|-|-|\n| Weeder | 30 | 3M |",
        "## Plan\n| Loop | Est. tokens/run | Tokens/week |\n|-|-|-|\n| Weeder | 50k | 350k |",
    ],
})  # fmt: skip
def test_a_cap_for_any_period(parsed, text, wanted):
    project = parsed(loop=ONE, budget=f"# Budget\n\n{text}\n")
    caps = [str(cap) for cap in project.policy.loops["weeder"].caps]
    assert ", ".join(caps + doubts(project)) == wanted


@cases({
    "all 2M tokens a month": [
        "- Max tokens/month: 2M", "- Total: 2M tokens/month", "Spend at most 2M tokens a month.",
        "| Loop | Max tokens/month |\n|-|-|\n| Weeder | — |\n| Total | 2M |",
    ],
    "weeder 2M tokens a month, mower 2M tokens a month": ["- Max tokens/month: 2M per loop"],
    "weeder $5.00 a day, weeder $50.00 a month": ["Weeder may spend at most $5 a day, $50 a month."],
    "all 9 runs a day": [
        "- Max runs/day (all loops): 9", "- Max total runs/day: 9", "- Max runs/day: 9 across all loops",
        "All loops together may make at most 9 runs a day.", "## All loops together\n- Max runs/day: 9",
        "| Limit | Value |\n|-|-|\n| Max runs/day, all loops | 9 |", "Across all loops, at most 9 runs a day.",
    ],
    "weeder 9 runs a day, mower 9 runs a day": [
        "- Max runs/day: 9", "At most 9 runs a day.", "## Global limits\n- Max runs/day: 9",
        "All loops run at most 9 times a day.",
    ],
    "weeder 9 runs a day": ["Weeder makes at most 9 runs a day in total.", "## Weeder\n- Max total runs/day: 9"],
})  # fmt: skip
def test_whom_a_cap_binds(parsed, text, wanted):
    project = parsed(loop=TWO, budget=f"# Budget\n\n{text}\n")
    caps = [f"{cap.loop or 'all'} {cap}" for cap in project.policy.all_caps]
    assert ", ".join(caps + doubts(project)) == wanted


def test_front_matter_shares_runs_beside_a_default_in_prose(parsed):
    loop = f"---\nmax_runs_per_hour: 3\nmax_runs_per_day: 12\n---\n{TWO}"
    policy = parsed(loop=loop, budget="- Max runs/day: 9\n").policy
    assert [str(cap) for cap in policy.shared_caps] == ["3 runs an hour", "12 runs a day"]
    assert [loop.max_runs_per_day for loop in policy.loops.values()] == [9, 9]
