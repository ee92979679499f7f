"""Whether a command runs, asks, or is refused."""

import fnmatch
import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ...core.errors import SetupError
from ...core.secrets import PLACEHOLDER
from ...core.settings import Settings
from . import system
from .destructive import destructive_reason
from .parsing import Invocation, Script, parse_script, require_runnable
from .read_only import require_read_only
from .reading import Reader, Unproven
from .wrappers import unwrap

EXACT = "exactly: "
"""Starts a rule that stands for one whole command line."""
# The start of a command that says what it does, whatever arguments follow.
_FAMILY = re.compile(
    r"(python[\d.]* -m (pip \w+|[\w.]+)|(npm|pnpm|yarn|bun) run [\w:.-]+|python[\d.]* manage\.py \w+"
    r"|git (add|commit|fetch|pull|merge|stash|switch|mv)|(npm|pnpm|yarn|bun) (test|install|ci|build|lint)"
    r"|(cargo|go|make|mvn|gradle|\./gradlew|\./mvnw|pip3?|ruff|dotnet) [a-z][\w:-]*"
    r"|(python[\d.]*|node|ruby) [\w./][\w./-]*\.\w+"
    r"|pytest|mypy|black|isort|tsc|eslint|prettier|jest|vitest|gofmt|mkdir|touch)(?= |$)"
)


@dataclass(frozen=True)
class Verdict:
    kind: Literal["read_only", "allowed", "ask", "destructive", "denied"]
    reason: str
    rule: str = ""
    """With `ask`: the rule to remember if the user allows such commands from now on."""


def judge(command: str, root: Path, settings: Settings, rules: Iterable[str] = ()) -> Verdict:
    """`rules` allow commands beside those of the settings. Raises ToolError for a command no shell takes."""
    require_runnable(command)
    if mark := PLACEHOLDER.search(command):
        return Verdict("denied", f"{mark[0]} only stands for a secret, and a command would take it as it is")
    script = unwrap(parse_script(command))
    for rule in settings.deny_commands:
        if _is_exactly(rule, command) or any(_denies(_rule_words(rule), call) for call in script.calls):
            return Verdict("denied", f"the deny rule `{rule.strip()}` forbids it")
    if reason := destructive_reason(script, root):
        return Verdict("destructive", reason)
    doubt = _doubt(script, root, ())
    if doubt is None:
        return Verdict("read_only", "it only reads the workspace")
    allowing = [*settings.allow_commands, *rules]
    if any(_is_exactly(rule, command) for rule in allowing) or _doubt(script, root, allowing) is None:
        return Verdict("allowed", "a rule allows it")
    return Verdict("ask", doubt, _rule_for(command, script, root))


def only_runs(command: str, root: Path, accepts: Callable[[list[str]], bool]) -> bool:
    """Whether each part of a command line is read-only, or has words that `accepts` takes."""
    return script_only_runs(parse_script(command), root, accepts)


def script_only_runs(script: Script, root: Path, accepts: Callable[[list[str]], bool]) -> bool:
    def is_accepted(call: Invocation) -> bool:
        words = (*call.assignments, *call.words)
        return all(word.known for word in words) and accepts([word.text for word in words])

    return _doubt_of_parts(unwrap(script), root, is_accepted) is None


def _doubt(script: Script, root: Path, rules: Sequence[str]) -> str | None:
    allowed = [_rule_words(rule) for rule in rules]
    return _doubt_of_parts(script, root, lambda call: any(_allows(words, call) for words in allowed))


def _doubt_of_parts(script: Script, root: Path, is_allowed: Callable[[Invocation], bool]) -> str | None:
    """Why the script must ask; None if each part is read-only or allowed."""
    if not script.understood:
        return "it could not be parsed with certainty"
    if script.writes:
        return f"it writes {script.writes[0].text}"
    if not script.plain:
        return "it uses variables, substitution or control flow"
    reader = Reader(root, [root])
    try:
        for call in script.calls:
            if not is_allowed(call):
                require_read_only(call, reader)
        for name in reader.expand(script.reads):
            reader.require_content(name)
    except (Unproven, OSError) as doubt:
        return str(doubt)
    return None


def _rule_for(command: str, script: Script, root: Path) -> str:
    for call in script.calls:
        family = _FAMILY.match(shlex.join(word.text for word in call.words))
        if family and _doubt(script, root, [family[0]]) is None:
            return family[0]
    return EXACT + command.strip()


def _is_exactly(rule: str, command: str) -> bool:
    return rule.strip() == EXACT + command.strip()


def _rule_words(rule: str) -> list[str]:
    if rule.strip().startswith(EXACT):
        return []
    try:
        words = shlex.split(rule)
    except ValueError as error:
        raise SetupError(f"Bad command rule `{rule}`: {str(error).lower()}.") from error
    return words[:-1] if words[1:] and words[-1] == "*" else words


def _allows(rule: list[str], call: Invocation) -> bool:
    words = (*call.assignments, *call.words)
    return 0 < len(rule) <= len(words) and all(
        word.known and fnmatch.fnmatchcase(word.text, part) for part, word in zip(rule, words, strict=False)
    )


def _denies(rule: list[str], call: Invocation) -> bool:
    """Looser than allowing: the program may be given by path, with other arguments among the rule's."""
    if not rule or not fnmatch.fnmatchcase(call.program, system.program_name(rule[0])):
        return False
    if call.words[1:] and not call.words[1].known:
        return True
    arguments = iter(call.arguments)
    return all(any(fnmatch.fnmatchcase(argument, part) for argument in arguments) for part in rule[1:])
