"""A command line as the programs that it would start, read with the bash grammar."""

import glob
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from tree_sitter import Node

from ...core.errors import ToolError
from .. import syntax
from . import system

MAX_COMMAND_BYTES = 100_000
_PLAIN = {
    *("program", "list", "pipeline", "redirected_statement", "command", "command_name", "comment", "word"),
    *("number", "string", "string_content", "raw_string", "concatenation", "file_redirect"),
    *("file_descriptor", "variable_assignment", "variable_name"),
}
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\"""", re.DOTALL)
# The grammar and the shell disagree about these: a continuation inside a word, a line that starts with a
# backslash, escapes between backticks, and control characters, which only the grammar takes for spaces.
_MISREAD = re.compile(r"[^ \t]\\\n|\n\s*\\|`[^`]*\\|(^|\s)\\[ \t]|[\x01-\x08\x0b-\x1f]")


@dataclass(frozen=True)
class Word:
    text: str
    known: bool = True
    """False when the shell works the value out, as with `$HOME`, `~` or `{a,b}`."""
    is_glob: bool = False


UNKNOWN = Word("...", known=False)


@dataclass(frozen=True)
class Invocation:
    words: tuple[Word, ...]
    assignments: tuple[Word, ...] = ()
    is_piped_into: bool = False

    @property
    def program(self) -> str:
        return system.program_name(self.words[0].text)

    @property
    def arguments(self) -> list[str]:
        return [word.text for word in self.words[1:]]


@dataclass
class Script:
    calls: list[Invocation] = field(default_factory=list)
    reads: list[Word] = field(default_factory=list)
    writes: list[Word] = field(default_factory=list)
    understood: bool = True
    """False when `calls` is a guess, which can count against the command but never for it."""
    plain: bool = True
    """Only lists and pipelines of simple commands: no substitution, variable, loop or function."""


def require_runnable(command: str) -> None:
    if not command.strip():
        raise ToolError("The command is empty.")
    if re.search(r"[\x00\ud800-\udfff]", command):
        raise ToolError("The command holds a character that no shell accepts.")
    if len(command.encode()) > MAX_COMMAND_BYTES:
        raise ToolError(f"The command is over the limit of {MAX_COMMAND_BYTES:,} bytes.")


def parse_script(command: str) -> Script:
    top = syntax.parse("bash", command).root_node
    script = Script(understood=not (top.has_error or _MISREAD.search(command)))
    script.understood &= system.reads_like_bash(command)
    for node in _nodes(top):
        script.plain &= node.type in _PLAIN
        if node.type == "command":
            _add_call(script, node)
        elif node.type == "file_redirect":
            _add_redirect(script, node)
        elif node.type == "variable_assignment":
            script.plain &= node.parent is not None and node.parent.type == "command"
    if not script.understood:
        script.plain = False
        script.calls += _guessed_calls(command)
    return script


def simple_words(command: str, folder: Path) -> list[str] | None:
    """The words of one command that needs a shell only for globs, its leading assignments included."""
    if system.WINDOWS:
        return None if re.search(r"[&|<>%^]", command) or command.count('"') % 2 else system.split(command)
    script = parse_script(command)
    if not script.plain or len(script.calls) != 1 or script.reads or script.writes:
        return None
    words = [*script.calls[0].assignments, *script.calls[0].words]
    if not all(word.known for word in words):
        return None
    matches = (sorted(glob.glob(word.text, root_dir=folder)) if word.is_glob else [] for word in words)  # noqa: PTH207
    return [text for word, found in zip(words, matches, strict=True) for text in found or [word.text]]


def _nodes(top: Node) -> Iterator[Node]:
    pending = [top]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.named_children)


def _add_call(script: Script, node: Node) -> None:
    parts = [*node.children_by_field_name("name"), *node.children_by_field_name("argument")]
    # Pieces with nothing between them are one word to the shell.
    script.understood &= all(part.end_byte < after.start_byte for part, after in pairwise(parts))
    assignments = [child for child in node.named_children if child.type == "variable_assignment"]
    if parts:
        words, settings = tuple(map(_word, parts)), tuple(map(_word, assignments))
        script.calls.append(Invocation(words, settings, _follows_pipe(node)))


def _follows_pipe(node: Node) -> bool:
    while node.parent and not node.prev_sibling:
        node = node.parent
    before = node.prev_sibling
    while before and before.type == "comment":
        before = before.prev_sibling
    return before is not None and before.type in ("|", "|&")


def _add_redirect(script: Script, node: Node) -> None:
    operator = next((child.type for child in node.children if not child.is_named), "")
    targets = [_word(child) for child in node.children_by_field_name("destination")]
    # The grammar takes arguments that follow a redirection for more of its targets.
    script.understood &= len(targets) <= 1
    for target in targets[:1]:
        is_copy = operator in (">&", "<&") and target.text.isdecimal()
        if not is_copy and target != Word("/dev/null"):
            (script.reads if operator == "<" else script.writes).append(target)


def _word(node: Node) -> Word:
    source = syntax.text_of(node)
    bare = _QUOTED.sub("_", source)
    expands = any(
        re.search(r'`|\$(?!"$)', part) for part in _QUOTED.findall(source) if part.startswith('"')
    ) or re.search(r"[$`()<>\s]|(^|[=:])~|\{.*(,|\.\.).*\}", bare)
    try:
        text = "".join(shlex.split(source)) if not re.search(r"\s", bare) else source
    except ValueError:
        return Word(source, known=False)
    return Word(text, known=not expands, is_glob=bool(re.search(r"[*?\[]", bare)))


def _guessed_calls(command: str) -> list[Invocation]:
    text = re.sub(r"""\\\n|[\\'"]|\d*[<>]+&?\s*\S+""", "", command)
    pieces = (
        re.sub(r"^(\s*(if|then|else|elif|do|while|until|!|\w+=\S*)\s)*", "", piece).split()
        for piece in re.split(r"[;&|(){}`\n]", text)
    )
    return [Invocation(tuple(map(Word, piece))) for piece in pieces if piece]
