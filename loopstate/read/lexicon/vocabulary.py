"""The words that people use for things, as data. Each pattern sees text folded by `label`."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache


def plain(text: str) -> str:
    """Text without Markdown's inline marks. Not for globs, whose stars it drops."""
    text = without_links(unicodedata.normalize("NFKC", text))
    text = re.sub(r"</?(?:br|b|i|em|strong|code|kbd) ?/?>|&nbsp;", " ", text)
    return " ".join(re.sub(r"[*`\\\u200b\ufe0f]|(?<!\w)_+|(?<!_)_++(?!\w)", "", text).split())


def without_links(text: str) -> str:
    return re.sub(r"!?\[([^][]*)\]\([^()]*\)", r"\1", text)


def without_remarks(text: str) -> str:
    return " ".join(re.sub(r"\([^()]*\)", " ", text).split())


@lru_cache(maxsize=4096)
def label(text: str, remarks: bool = False) -> str:
    """A key, column or heading as lower-case words."""
    words = plain(text) if remarks else without_remarks(plain(text))
    return " ".join(re.findall(r"[^\W_]+", words.casefold()))


def clean_name(text: str) -> str:
    """A loop's name, without its number, its emoji or the remark after it."""
    name = re.split(r" [—–-]{1,2} |[—–]|\(", plain(text.replace("~~", "")))[0]
    name = re.sub(r"(?i)^(?:loop ?\d*:|\d{1,2}[.)]) ", "", name)
    return re.sub(r"^\W+|(?<=\w)\W++$", "", name[:200])[:100]


def is_a(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text) is not None


def has(pattern: str, text: str) -> bool:
    """Whether the words occur. Chinese has no spaces, so only Latin letters bound a word."""
    return re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", text) is not None


def truth(value: str) -> bool | None:
    """Whether a flag is set. A remark may follow the word, but a sentence is not a value."""
    match = re.match(r"\W*(not \w+|\w+)(?: +(\w+))?", plain(value).casefold())
    if not match:
        return False
    word, following = match.groups()
    if is_a(FALSE, word):
        return False
    # "on" and "set" also start sentences about the switch; the other words rarely do.
    if following and word in ("on", "set"):
        return True if is_a(r"since|until|by|for|because|due|pending|\d+", following) else None
    conditional = following and is_a(
        r"when(?:ever)?|if|once|unless|only|means|stops|pauses", following
    )
    return True if is_a(TRUE, word) and not conditional else None


TRUE = (
    r"true|on|yes|y|1|active|activated|enabled|engaged|triggered|paused|set|是|开启|已?启用|已暂停"
)
FALSE = (
    r"false|off|no|n|0|inactive|disabled|disengaged|clear(ed)?|unset|none|null|absent|armed|running"
    r"|not \w+|否|无|关闭|未\w+"
)

# Sections and lead-ins whose content is not a live statement. A title must match as a whole,
# because "Format check" and "Connection closed" are live entries.
EXAMPLE_TITLE = (
    r"(?:examples?|samples?|how to|to (?:pause|stop|claim|halt)|示例|例如)(?: .*)?|.* examples?"
    r"|(?:(?:entry|item|claim|state|file|log|line|row) )?(?:formats?|schema|templates?)"
    r"|legend|usage|labels|格式|模板"
)
EXAMPLE_CUE = (
    r"examples?|e g|for instance|like this|(?:this|following) (?:format|template|shape)"
    r"|to (?:pause|stop|claim|halt)|示例|例如"
)
RESOLVED = (
    r"resolved|done|completed?|closed|released|finished|merged|fixed|shipped|history|archived?"
    r"|已解决|已完成|历史"
)
RESOLVED_TITLE = (
    rf"(?:(?:recently|recent|work|run|claim) )?(?:{RESOLVED})(?: (?:and |or )?(?:{RESOLVED}))?"
    r"(?: (?:items|prs|issues|failures|claims|runs|work|tasks|today|(?:this|last|in"
    r"|since) .*|\d.*))?"
    r"|(?:previous|past) (?:runs?|claims|work|failures)"
)
NOT_YET = (
    r"future|planned|candidates?|proposed|roadmap|ideas|retired|deferred|next|upcoming"
    r"|available|possible|potential|suggested|recommended|计划|未来|候选"
)

LOOP_COLUMN = r"(loop|pattern)s?( (id|name|pattern|type))?|模式|循环(名称?)?|ループ|パターン"
NAME_COLUMN = r"name|id|job|automation|workflow|agent|task|routine|名称|任务"
LOOP_SECTION = r"loops?|patterns|automations|schedule|循环"
LOOP_LIST = r"((active|enabled|current|scheduled|registered) )?loops|(活跃|启用的?)循环"
ONLY_REPORTS = r"(?:report|read) only|只读|仅报告"
OFF = (
    r"off|disabled|planned|paused|inactive|retired|stopped|suspended"
    r"|not (?:yet )?(?:active|enabled|scheduled|started)"
)
OFF_ANYWHERE = r"已?停用|已暂停|未启用|停止中|^计划中"
CADENCE = (
    r"(?:\w+ )?(cadence|schedule|frequency|interval|trigger|cron)s?( \w+){0,2}|when|runs when"
    r"|节奏|频率|周期|触发(方式|条件)?|调度|间隔|頻度"
)
LEVEL = (
    r"(?:(current|loop|autonomy|operating|readiness) )?(level|phase|mode|autonomy|readiness|tier)"
    r"( \w+)?|(当前)?(级别|等级|阶段|层级)"
)
STATUS = r"(?:(current|loop) )?status( \w+)?|enabled|active|状态|状態"
STATE = r"state( file)?|状态文件"
LOOP_NAME = r"(?:(primary|active) )?(loop|pattern)( name)?|name|循环(名称)?|模式"
WINDOW = r"(?:active|work(?:ing)?|business|office) (?:hours|windows?)|工作时[间段]|活跃时[间段]"
NAMED_WINDOW = WINDOW + r"|off peak|off hours|market hours|quiet hours"
TOTAL = r"(?:\w+ )?(total|aggregate|overall|combined)( \w+)*|all( loops)?|sum|global|合计|总计|全部"
ESTIMATE = (
    r"est|estimated?s?|expected|typical|average|avg|actual|used|spent|current|today"
    r"|remaining|left|预估|估算"
)
SHARED = r"total|aggregate|overall|combined|all loops|global|总"
PER_DAY = r"day|daily|24 ?h|每?[日天]"
PER_OTHER = r"month(?:ly)?|week(?:ly)?|hour(?:ly)?|item|pr|attempts?|spawns?|cost|usd|月|周"
CAP = r"max(?:imum)?|caps?|limits?|budget|ceiling|上限|最大|最多|预算"
NO_CAP = r"|n a|na|none|null|no (cap|limit)|unlimited|uncapped|tbd|无|不限|无限制?"
PRIORITY = r"priority|priorities|precedence|优先级"
URGENCY = r"(?:high|low|medium|top) priority|[高低]优先级"
DENYLIST = (
    r"deny ?list(?:ed)?|block ?list|black ?list|off limits|(?:denied|forbidden|protected|blocked)"
    r" (?:paths|files)|黑名单|禁止路径|拒绝列表|禁改"
)
NEVER_EDIT = (
    r"(?:never|do not|don.?t|must not) (?:auto.?)?(?:edit|touch|modify|change|write to)"
    r"(?: or \w+)?|(?:禁止|不得|不要)(?:修改|编辑|改动)"
)
ALLOWED = r"allow(?:ed|list)?|exceptions?|safe to|允许"
NOT_PATHS = r"actions?|commands?|packages?|dependenc(?:y|ies)(?! sweeper)|labels?|branches|tools"
KILL_SWITCH = r"(loop )?pause all( loops)?|(loop |global )?kill ?switch( (status|active))?|全局暂停"
PAUSED = r"(loops? )?paused?|已?暂停"
ACTING_ON = r"(?:(?:currently|also|now)[ _-])?acting[ _-]?on|正在处理"
MAIN_CI = (
    r"(main|master)( branch)?( (ci|build|checks))?( (status|state))?"
    r"|(ci|build)( status)?( (on|for))? (main|master)( branch)?( status)?|主分支 ?ci ?(状态)?"
)
CI_STATES = {
    "red": r"red|fail(?:ing|ed|ures?|s)?|broken?|not (?:green|passing)|失败|红",
    "green": r"green|pass(?:ing|ed|es)?|success(?:ful)?|ok|healthy|clean|all clear|通过|绿",
    "pending": r"pending|running|queued|in progress|yellow",
}
