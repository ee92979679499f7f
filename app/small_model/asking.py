"""A small model gets a short prompt of its own for each question, and not the conversation."""

from collections.abc import Sequence
from typing import Any

from pydantic import RootModel

from ..core.chat import Request, parsed
from ..core.models.image_marks import image_tokens
from ..core.tokens import shorten
from ..graph.env import Env
from ..graph.state import AgentState
from ..project.workspace import diff_for_model
from ..prompts.fork import Fork
from ..prompts.shapes import object_with
from ..prompts.transcript import entry, sections, split_last_turn
from ..schemas.transcript import Entry
from ..services.instructions import nested_instructions
from . import prompts

_REPLY_TOKENS = 150


def words_of(state: AgentState) -> str:
    """The request, with what the user has added to it."""
    return "\n".join([state["task"]["request"], *state["task"]["notes"]])


def narrow_fork(state: AgentState, env: Env, *material: Entry) -> Fork:
    request = shorten(state["task"]["request"], env.model.window // 4)
    return Fork(env.model, material, request, state["task"]["notes"], is_narrow=True)


def background(state: AgentState, env: Env) -> list[Entry]:
    """The project's instructions, the previous turn in brief, and the user's output and images."""
    earlier, turn = split_last_turn(state["transcript"])
    _, previous = split_last_turn(earlier)
    said = [each for each in previous if each["kind"] in ("request", "answer", "receipt")]
    nested = nested_instructions(env.workspace, env.model.window, turn, state["permit"]["writable"])
    return [
        *(each for each in earlier if each["kind"] in ("agents_md", "summary")),
        entry("event", nested),
        *(entry(each["kind"], shorten(each["content"], env.model.window // 32)) for each in said),
        *(each for each in turn if each["kind"] == "output" or image_tokens(each["content"])),
    ]


def related_code(state: AgentState, env: Env) -> list[Entry]:
    """The retrieved code, and what the run has changed since."""
    _, turn = split_last_turn(state["transcript"])
    diff = shorten(diff_for_model(env.workspace.changes()), env.model.window // 8)
    changed = entry("event", sections(("Changed so far", diff)))
    return [*(each for each in turn if each["kind"] == "code"), changed]


def choose(fork: Fork, key: str, question: str, options: Sequence[str]) -> str | None:
    """One of `options`, or None if the reply is none of them. A single option needs no model."""
    if len(options) == 1:
        return options[0]
    listing = "\n".join([question, *(f"- {option}" for option in options)])
    choice = ask_for(fork, key, listing, {"enum": list(options)})
    return choice if choice in options else None


def ask_for(fork: Fork, key: str, question: str, limits: dict[str, Any]) -> str | None:
    """One string, within the `limits` of a JSON schema."""
    schema = object_with({key: {"type": "string", **limits}})
    rules = prompts.CHOICE_RULES.format(key=key)
    reply = fork.ask(Request(_REPLY_TOKENS, schema=schema), rules, fork.reminder(), question)
    fields = parsed(reply, RootModel[dict[str, Any]])
    return str(fields.root[key]) if fields and key in fields.root else None
