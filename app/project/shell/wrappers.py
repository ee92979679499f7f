"""Commands that run other commands, such as `sh -c`, `xargs` and `find -exec`."""

import re
from collections.abc import Sequence
from itertools import takewhile

from .parsing import UNKNOWN, Invocation, Script, Word, parse_script

MAX_DEPTH = 8
SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "cmd", "powershell", "pwsh"}
# Each wrapper, with its options that take the next word as their value.
_WRAPPERS = {
    **dict.fromkeys(("command", "builtin", "nohup", "setsid", "busybox", "coproc"), ""),
    **dict.fromkeys(("sudo", "doas"), "-u -g -h -p -C -D -R -T -U --user --group"),
    **dict.fromkeys(("uv run", "poetry run", "pipenv run", "pdm run"), "--with --python --extra --group -p"),
    **dict.fromkeys(("npx", "npm exec", "pnpm exec", "yarn exec", "bundle exec"), "-p --package"),
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "time": "-f -o --format --output",
    "nice": "-n --adjustment",
    "ionice": "-c -n",
    "stdbuf": "-i -o -e",
    "timeout": "-s -k --signal --kill-after",
    "flock": "-w -E --timeout",
    "watch": "-n --interval",
    "parallel": "-j -n --jobs",
    "xargs": "-a -d -E -I -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars",
}


def unwrap(script: Script) -> Script:
    """Add the commands that the script's own commands would run."""
    layer = script.calls
    for _ in range(MAX_DEPTH):
        layer = [inner for call in layer for inner in _inner_calls(call, script)]
        script.calls = [*script.calls, *layer]
    if layer:
        script.calls.append(Invocation((UNKNOWN,)))
    return script


def _inner_calls(call: Invocation, script: Script) -> list[Invocation]:
    if call.program == "find":
        return _find_actions(call.words)
    wrapped = _wrapped(call)
    code = _code(call, wrapped)
    if code is None:
        extra = (UNKNOWN,) if call.program in ("xargs", "parallel") else ()
        return [Invocation((*wrapped, *extra))] if wrapped else []
    inner = parse_script(" ".join(word.text for word in code))
    script.writes += inner.writes
    script.reads += inner.reads
    script.plain &= inner.plain
    return inner.calls


def _code(call: Invocation, wrapped: Sequence[Word]) -> Sequence[Word] | None:
    """The words that this command hands to a shell as text."""
    if call.program == "eval":
        return call.words[1:]
    if call.program == "trap":
        return call.words[1:2]
    if call.program == "watch" or (wrapped and " " in wrapped[0].text):
        return wrapped
    if call.program in SHELLS or call.program in ("su", "flock"):
        for index, word in enumerate(call.words):
            if re.fullmatch(r"(?i)/c|-command", word.text):
                return call.words[index + 1 :]
            if re.fullmatch(r"-[a-zA-Z]*c[a-z]*", word.text):
                return [rest for rest in call.words[index + 1 :] if not rest.text.startswith("-")][:1]
    return None


def _wrapped(call: Invocation) -> tuple[Word, ...]:
    name = " ".join([call.program, *call.arguments[:1]])
    name = name if name in _WRAPPERS else call.program
    if name not in _WRAPPERS or (name == "command" and call.arguments[:1] in (["-v"], ["-V"])):
        return ()
    words = call.words[len(name.split()) :]
    while words and re.match(r"-|\w+=", words[0].text):
        words = words[2 if words[0].text in _WRAPPERS[name].split() else 1 :]
    return words[1:] if name in ("timeout", "flock") else words


def _find_actions(words: Sequence[Word]) -> list[Invocation]:
    actions = (
        tuple(takewhile(lambda word: word.text not in (";", "+"), words[index + 1 :]))
        for index, word in enumerate(words)
        if word.text in ("-exec", "-execdir", "-ok", "-okdir")
    )
    return [
        Invocation(tuple(Word(word.text, known=False) if "{}" in word.text else word for word in action))
        for action in actions
        if action
    ]
