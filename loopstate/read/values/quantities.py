"""Counts (`1.1M`, `100,000`) and durations (`90m`, `1h30m`, `2 hours`)."""

from __future__ import annotations

import re

from loopstate.model.clock import DAY, HOUR, MINUTE

MAX_COUNT, MAX_DURATION = 10**15, 3660 * DAY
_SCALES = {
    "": 1, "k": 10**3, "thousand": 10**3, "千": 10**3, "万": 10**4, "w": 10**4, "m": 10**6,
    "mm": 10**6, "million": 10**6, "百万": 10**6, "亿": 10**8, "b": 10**9, "billion": 10**9,
}  # fmt: skip
UNITS = {
    name: seconds
    for seconds, names in (
        (1, "s sec secs second seconds 秒"),
        (MINUTE, "m min mins minute minutes 分钟 分鐘 分"),
        (HOUR, "h hr hrs hour hours 小时 小時 个小时 時間"),
        (DAY, "d day days 天 日"),
        (7 * DAY, "w wk week weeks 周 週 星期"),
    )
    for name in names.split()
}


def count(text: str) -> int | None:
    """The number that a text starts with. A remark may follow it."""
    if text.isascii() and text.isdigit():
        return int(text) if len(text) <= 15 else None
    match = re.match(
        r"[\s~≈≤<=]*(?:(?:up to|max\.?|about|approx\.?)\s*)?"
        r"(\d{1,3}(?:([,_ .'’\xa0\u202f])\d{3}(?!\d))(?:\2\d{3}(?!\d))*|\d{1,15}(?!\d))"
        r"([.,]\d{1,9})?(e\+?\d\d?)?\s*(百万|[千万亿]|[a-z]*)(?![.,_]?\d)",
        text.lower(),
    )
    if not match:
        return None
    digits, separator, fraction, power, word = match.groups()
    if word not in _SCALES and not word.startswith(("token", "run", "per", "time", "x")):
        if not text[: match.start(5)].endswith(" "):
            return None
        word = ""
    scale = _SCALES.get(word, 1)
    if separator == "." and scale > 1 and digits.count(".") == 1:
        number = digits  # 1.250M is a fraction, though 1.250 tokens cannot be
    else:
        number = re.sub(r"\D", "", digits) + (fraction or "").replace(",", ".")
    value = float(number + (power or "")) * scale
    return int(value + 0.5) if value < MAX_COUNT and abs(value - round(value)) < 0.01 else None


def duration(text: str) -> float | None:
    """Seconds, if the whole text is a duration."""
    text = text.strip().lower()
    if text[:-1].isdecimal() and len(text) < 8 and text[-1] in UNITS:
        total: float = int(text[:-1]) * UNITS[text[-1]]
    elif text in ("0", "off", "none"):
        return 0
    else:
        part = r"(\d{1,9}(?:\.\d{1,9})?) *([^\W\d]+) *"
        parts = re.findall(part, text) if re.fullmatch(f"(?:{part})+", text) else []
        if not parts or any(unit not in UNITS for _, unit in parts):
            return None
        total = sum(float(number) * UNITS[unit] for number, unit in parts)
    return total if total <= MAX_DURATION else None
