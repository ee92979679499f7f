"""What a chat line does. Only the commands /commit, /review, /resume and /compact call the model."""

import time
from collections.abc import Callable
from functools import partial

from ...core.errors import SetupError
from ...schemas.events import Message
from ...session import Conversation, own_commands
from ..commands import SHARED
from . import set_up_actions as set_up
from .copying import copy
from .slash import COMMANDS, nearest, parse
from .talk import Talk
from .tasks import Leaving
from .wording import tool_call

_LISTED_CONVERSATIONS = 10
_KEYS = [
    ("!COMMAND", "run a shell command, which the model does not see"),
    ("@PATH", "put a file in front of the model; Tab completes it"),
    ("Shift+Tab", "go round the modes: plan, ask and auto"),
    ("Ctrl+J, Alt+Enter", "a new line; so is \\ then Enter"),
    ("Ctrl+G", "write the message in your editor"),
    ("Ctrl+V", "paste the clipboard's image"),
    ("Up, Ctrl+R", "recall or search what you typed before"),
    ("Enter, Tab", "while a task runs: steer it, or queue the next"),
    ("Esc, Ctrl+C", "stop the task; you can then correct it and go on"),
]


def handle(talk: Talk, line: str) -> None:
    line = line.strip()
    if line.startswith("!"):
        talk.run_own_command(line[1:].strip())
    elif line.startswith("/") and line.split()[0][1:].lower() in own_commands(talk.session.root):
        talk.send(line)
    elif command := parse(line, partial(set_up.tool_names, talk)):
        _perform(talk, *command)
    elif line and talk.is_correction():
        talk.go_on(line)
    elif line:
        talk.send(line)


def _perform(talk: Talk, name: str, argument: str) -> None:
    if name not in COMMANDS:
        advice = f"Did you mean /{close}?" if (close := nearest(name)) else "`help` lists them."
        talk.screen.say(f"There is no command /{name}. {advice}", "red")
        return
    takes = COMMANDS[name].argument
    if (argument and not takes) or (takes and not argument and not takes.startswith("[")):
        raise SetupError(f"/{name} takes {takes or 'no argument'}.")
    _ACTIONS[name](talk, argument)


def _help(talk: Talk, _: str) -> None:
    rows = [(f"/{name} {command.argument}", command.description) for name, command in COMMANDS.items()]
    rows += [(f"/{name}", description) for name, description in own_commands(talk.session.root).items()]
    talk.screen.say("Ask about the code, or say what to change. You approve a plan first.")
    talk.screen.say("\n".join(f"  {usage:<24} {description}" for usage, description in (*rows, *_KEYS)))


def _quit(talk: Talk, _: str) -> None:
    raise Leaving


def _shared(name: str, talk: Talk, argument: str) -> None:
    lines = SHARED[name](talk.session, argument, str)
    talk.screen.rest()
    talk.screen.say("\n".join(lines))


def _diff(talk: Talk, _: str) -> None:
    if diff := "".join(change.diff for change in talk.session.last_changes()):
        talk.screen.diff(diff)
    else:
        talk.screen.say("No task's changes are in place.")


def _history(talk: Talk, _: str) -> None:
    conversation = talk.session.conversation
    calls = list(conversation.records("tool_call"))
    failed = {record["id"] for record in conversation.records("tool_error")}
    for number, call in enumerate(calls, 1):
        whose = "Sub-agent: " if call.get("parent") else ""
        line = f"{number:>3}. {whose}{tool_call(call['name'], call['arguments'])}"
        talk.screen.say(*((f"{line} (failed)", "red") if call["id"] in failed else (line, "yellow")))
    if not calls:
        talk.screen.say("No tool has been called in this conversation.")


def _message_history(talk: Talk, _: str) -> None:
    exchanges = talk.session.conversation.exchanges()
    for task, outcome in exchanges:
        talk.screen.say(f"> {task}", "bold")
        talk.screen(Message(content=outcome))
        talk.screen.rest()
    if not exchanges:
        talk.screen.say("This conversation has no messages yet.")


def _new(talk: Talk, _: str) -> None:
    earlier = talk.session.conversation
    talk.switch_to(Conversation.new(earlier.root))
    way_back = f" /resume {earlier.id} goes back." if earlier.run_ids() else ""
    talk.screen.say(f"This is a new conversation.{way_back}")


def _fork(talk: Talk, _: str) -> None:
    earlier = talk.session.conversation
    talk.switch_to(talk.session.fork())
    talk.screen.say(f"This is a copy of the conversation, on the same files. /resume {earlier.id} goes back.")


def _copy(talk: Talk, _: str) -> None:
    answer = talk.session.last_answer()
    talk.screen.say(copy(answer) if answer else "There is no answer to copy yet.")


def _resume(talk: Talk, argument: str) -> None:
    known = Conversation.all(talk.session.root)
    names = {each.id: each for each in known}
    names |= {str(number): each for number, each in enumerate(known[:_LISTED_CONVERSATIONS], 1)}
    is_stopped = bool(talk.session.unfinished_task())
    if argument in names:
        talk.open(names[argument])
    elif is_stopped and not argument.isdigit():
        talk.go_on(argument)
    elif argument:
        raise SetupError(f"No stopped task or conversation fits `{argument}`. /resume lists conversations.")
    else:
        _list_conversations(talk, known[:_LISTED_CONVERSATIONS])


def _list_conversations(talk: Talk, conversations: list[Conversation]) -> None:
    for number, each in enumerate(conversations, 1):
        when = time.strftime("%Y-%m-%d %H:%M", time.localtime(each.log.stat().st_mtime))
        mark = " (this one)" if each == talk.session.conversation else ""
        talk.screen.say(f"{number:>3}. {when}  {each.title()}{mark}")
    advice = "/resume NUMBER goes back to one." if conversations else "This folder has no conversation yet."
    talk.screen.say(advice, "dim")


_ACTIONS: dict[str, Callable[[Talk, str], object]] = {
    "help": _help,
    "quit": _quit,
    **{name: partial(_shared, name) for name in SHARED},
    "review": lambda talk, ref: talk.send(f"/review {ref}".strip()),
    "diff": _diff,
    "commit": lambda talk, note: talk.send(f"/commit {note}".strip()),
    "resume": _resume,
    "new": _new,
    "fork": _fork,
    "copy": _copy,
    "history": _history,
    "message history": _message_history,
    "clear history": _new,
    "model": set_up.model,
    "index": set_up.index,
    "tools": set_up.tools,
    "enable": lambda talk, name: set_up.switch(talk, name, enabled=True),
    "disable": lambda talk, name: set_up.switch(talk, name, enabled=False),
    "enable-all": lambda talk, _: set_up.switch_all(talk, enabled=True),
    "disable-all": lambda talk, _: set_up.switch_all(talk, enabled=False),
    "mode": set_up.mode,
    "servers": set_up.servers,
    "config": set_up.config,
    "mcp-config": set_up.mcp_config,
}
