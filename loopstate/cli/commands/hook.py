"""Answer an agent's hook, or git's.

It reads the event on standard input. You need not call it yourself:
`loopstate init --agent NAME` installs the hooks.
"""

from __future__ import annotations

import json
import os
import sys

from loopstate.agents.events import HookCall
from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.model.terms import AgentName
from loopstate.model.wording import printable, redact
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.cli.parser import Parser

EXAMPLE = "loopstate hook claude-code < event.json"
FINDS_ITS_OWN_CALLER = True


def add_arguments(parser: Parser) -> None:
    parser.add_argument("agent", choices=(*map(str, AgentName), "pre-push"), help="whose protocol")
    parser.loop("--loop")
    parser.lease()


def plain_arguments(words: list[str]) -> Args | None:
    """Read `AGENT [--loop NAME]` without a parser. It comes before each of an agent's tools."""
    if not words or words[0] not in list(AgentName) or os.environ.get("LOOPSTATE_NOW"):
        return None
    args = Args(agent=words[0], loop=None, root=None, now=None, format="text")
    if len(words) == 3 and words[1] == "--loop" and not words[2].startswith("-"):
        args.loop = words[2]
    elif len(words) > 1:
        return None
    return args


def run(args: Args) -> int:
    if args.agent == "pre-push":
        return _pre_push(args)
    return _agent(args, AgentName(args.agent))


def _agent(args: Args, agent: AgentName) -> int:
    from loopstate.agents import hook
    from loopstate.agents.adapter import adapter_for
    from loopstate.system.clock import Clock

    try:
        call = HookCall(Clock(args.now), args.root, args.named_loop(), args.named_lease())
        event = adapter_for(agent).read_event(_event_on_stdin())
    except Exception as error:
        output.note(f"cannot read the hook's event: {error}")
        # Only 2 denies. A person's agent must not be held up, and Copilot denies on 1 too.
        return 2 if args.loop or os.environ.get("LOOPSTATE_LOOP") else 0
    if not event:
        return 0
    answer = hook.answer(event, call)
    answer = answer.but(denial=_signed(answer.denial), for_person=_signed(answer.for_person))
    reply = adapter_for(event.agent).reply(event, answer)
    if reply.out:
        print(json.dumps(reply.out))
    if answer.denial or answer.for_person:
        output.say(answer.denial or answer.for_person, sys.stderr)
    return reply.code


def _event_on_stdin() -> dict[str, object]:
    event = json.load(sys.stdin.buffer)
    if not isinstance(event, dict):
        raise ValueError("it is not a JSON object")
    return event


def _signed(message: str) -> str:
    return message and f"loopstate: {printable(redact(message))}"


def _pre_push(args: Args) -> int:
    args.join_hooked_run()
    if not args.named_loop():
        return 0
    from loopstate.cli.commands.guard import judge
    from loopstate.guard import push_hook

    told = os.fsdecode(sys.stdin.buffer.read())
    return judge(args, lambda repo: push_hook.change_of(repo, told))
