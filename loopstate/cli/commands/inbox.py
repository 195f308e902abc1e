"""List all that needs a person, add to it, or close an item.

An item closes by itself when its cause is gone. `inbox send` notifies now of
what is new; other commands start it by themselves.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError

EXAMPLE = 'loopstate inbox\nloopstate inbox add "Choose a licence"\nloopstate inbox done 3fa9c2d1'
FLAGS_MAY_COME_BETWEEN = True


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "action", nargs="?", choices=("list", "add", "done", "send"), default="list",
        help="default: list",
    )  # fmt: skip
    parser.add_argument("words", nargs="*", metavar="TEXT|ID", help="for add and done")
    parser.loop("--loop")
    parser.all()


def run(args: Args) -> int:
    if args.all:
        return _list_all(args)
    if args.action == "add":
        return _add(args)
    if args.action == "done":
        return _done(args)
    if args.words:
        raise LoopstateError(f"`inbox {args.action}` takes no further words")
    if args.action == "send":
        return _send(args)
    return _list(args)


def _list(args: Args) -> int:
    from loopstate.cli.inbox_text import item_lines
    from loopstate.inbox.listing import listing

    result = listing(args.repository())
    lines = item_lines(result.items, result.now)
    if not lines:
        lines = ["Nothing needs a person."]
    elif not result.notifies and not all(item.notified for item in result.items):
        lines += ["", "To be notified of new items, set `notify` in LOOP.md, or LOOPSTATE_NOTIFY."]
    output.report(args, result, "\n".join(lines))
    return 0


def _list_all(args: Args) -> int:
    from loopstate.cli import everywhere
    from loopstate.cli.inbox_text import item_lines
    from loopstate.inbox.listing import listing

    if args.action != "list" or args.words:
        raise LoopstateError(f"--all only lists. Run `inbox {args.action}` in one repository.")
    answers = everywhere.in_each(args, listing)
    return everywhere.report(
        args, answers, lambda each: item_lines(each.items, each.now), "Nothing needs a person."
    )


def _add(args: Args) -> int:
    from loopstate.inbox import escalations
    from loopstate.inbox.listing import ListedItem

    item = escalations.add(args.repository(), " ".join(args.words), args.named_loop())
    output.answer(args, ListedItem.of(item), f"item {item.id} is in the inbox")
    return 0


def _done(args: Args) -> int:
    from loopstate.inbox import closing

    args.require_person("close an inbox item")
    if not args.words:
        raise LoopstateError("name the item by its id. `loopstate inbox` lists them.")
    result = closing.done(args.repository(), args.words)
    output.answer(
        args, result, "\n".join(f"closed {each.id}: {each.text}" for each in result.closed)
    )
    return 0


def _send(args: Args) -> int:
    from loopstate.inbox import sending
    from loopstate.model.wording import plural

    result = sending.send(args.repository())
    if not result.notifies:
        raise LoopstateError(
            "there is no way to notify: set `notify` in LOOP.md, or LOOPSTATE_NOTIFY"
        )
    if result.trouble:
        output.answer(args, result, f"{result.trouble}. It is tried again later.", "failed")
        return 1
    text = "nothing is waiting to be sent"
    if result.sent:
        text = f"sent {plural(len(result.sent), 'notification')}"
    output.answer(args, result, text)
    return 0
