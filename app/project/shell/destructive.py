"""Commands whose effects undo cannot take back. They always ask."""

import os
import re
import tempfile
from pathlib import Path

from .git_lines import git_call
from .parsing import Invocation, Script, Word
from .wrappers import SHELLS

_DELETES = "deletes files"
_DISCARDS = "discards uncommitted work"
_REWRITES = "rewrites or drops git history"
_HIDDEN = "runs code that cannot be read beforehand"
# A program, a pattern that is searched for in " its arguments ", and what it then does.
_PROGRAMS = (
    ("rm|unlink|shred|rimraf|del|erase|rd|remove-item", "", _DELETES),
    ("rmdir", " /[sS] ", _DELETES),
    ("find", " -delete ", _DELETES),
    ("rsync", " --(del|remove-source)", _DELETES),
    ("truncate", "", "empties files"),
    ("dd", " of=", "overwrites a file or disk"),
    (r"mkfs(\..*)?|mkswap|wipefs|s?fdisk|parted|diskpart|format", "", "overwrites a disk"),
    ("chmod|chown|chgrp", r" (-[a-z]*R|--recursive)", "changes the permissions of a whole folder"),
    ("sudo|doas|su|pkexec|runas", "", "runs as another user"),
    ("kill|pkill|killall|taskkill", "", "ends other programs"),
    ("shutdown|reboot|halt|poweroff", "", "stops this machine"),
    (
        "systemctl|service|launchctl",
        " (stop|disable|restart|kill|unload|reboot|poweroff) ",
        "stops a service",
    ),
    ("crontab", "^(?! -l )", "replaces scheduled jobs"),
    (
        "docker|podman|docker-compose",
        r"^( \S+)? (rmi?|prune|kill) | down .*(-v|--volumes) ",
        "deletes containers or volumes",
    ),
    (
        "kubectl|helm|terraform|tofu|pulumi|aws|gcloud|az|gh",
        r" (-?destroy|delete\S*|terminate\S*|uninstall|rm|rb) ",
        "deletes remote resources",
    ),
    ("dropdb", "", "deletes data"),
    (
        "psql|mysql|mariadb|sqlite3|redis-cli|mongosh",
        r"(?i)\b(drop\w*|truncate|delete from|flush(all|db))\b",
        "deletes data",
    ),
    (
        "npm|pnpm|yarn|cargo|poetry|uv|twine|gem",
        "^ (publish|unpublish|upload|push|yank) ",
        "publishes a package",
    ),
    (
        r"python[\d.]*|node|perl|ruby",
        r" -[ce] (?s:.*)\b(rmtree|rm_rf|rmSync|unlink(Sync)?|os\.remove)\b",
        _DELETES,
    ),
)
_GIT = (
    ("reset", " --(h|me)", _DISCARDS),
    ("clean", "^(?!.* (-[a-zA-Z]*n[a-zA-Z]*|--dry-run) )", _DISCARDS),
    ("restore", r"^(?!.* (--staged|-S) )| (--w|-[a-zA-Z]*W)", _DISCARDS),
    ("checkout|switch", r" (-- |-[a-z]*[fpBC]|--(f|discard|ours|theirs|pa))", _DISCARDS),
    ("rm|checkout-index|submodule", r" (-[a-z]*f|--f)", _DISCARDS),
    ("read-tree", " --reset ", _DISCARDS),
    ("stash", "^ (drop|clear) ", _DISCARDS),
    ("worktree", "^ remove ", _DISCARDS),
    ("push", r" (-[a-z]*[fd]|--(for|de|mi|pru)|[+:])", _REWRITES),
    ("branch", r" (-[a-z]*[DMCf]|--forc)", _REWRITES),
    ("tag|update-ref", r" (-[a-z]*[df]|--(de|forc))", _REWRITES),
    ("commit", " --am", _REWRITES),
    ("reflog", "^ (expire|delete) ", _REWRITES),
    ("rebase", "^(?! --continue $)", _REWRITES),
    ("filter-branch|filter-repo|gc|prune", "", _REWRITES),
)


def destructive_reason(script: Script, root: Path) -> str | None:
    for call in script.calls:
        if effect := _effect(call, root):
            action = git_call(call).words[:1] if call.program == "git" else ()
            name = " ".join(word.text for word in (call.words[0], *action))
            return f"`{name}` {effect}"
    for target in _written_paths(script):
        if _is_elsewhere(target, root):
            return f"it changes {target.text}, outside the workspace"
    return None


def _written_paths(script: Script) -> list[Word]:
    """The files that redirections and the usual file commands would overwrite or move."""
    paths = list(script.writes)
    for call in script.calls:
        operands = [word for word in call.words[1:] if not word.text.startswith("-")]
        if call.program in ("mv", "tee"):
            paths += operands if call.program == "mv" else [w for w in operands if w.text != os.devnull]
        elif call.program in ("cp", "ln", "install"):
            paths += operands[-1:]
        elif call.program == "sed" and any(re.match(r"-[a-zA-Z]*i|--in", word) for word in call.arguments):
            paths += [word for word in operands[1:] if not re.match(r"s\W|/.*/\w$", word.text)]
    return paths


def _effect(call: Invocation, root: Path) -> str | None:
    if not call.words[0].known or (call.words[0].is_glob and call.program not in ("[", "[[")):
        return "names a program that cannot be known beforehand"
    if call.program == "git":
        return _git_effect(call, root)
    if call.program in SHELLS or call.program in ("source", "."):
        operands = [word for word in call.words[1:] if not word.text.startswith("-")]
        from_input = "-s" in call.arguments or not (operands or "--version" in call.arguments)
        return _HIDDEN if from_input or (operands and operands[0].text.startswith("<(")) else None
    return _lookup(_PROGRAMS, call.program, call.arguments)


def _git_effect(call: Invocation, root: Path) -> str | None:
    git = git_call(call)
    if any(option.text.lower().startswith("alias.") for option in git.options):
        return _HIDDEN
    words = git.words
    if not words:
        return None
    if not words[0].known:
        return _HIDDEN
    action, *arguments = (word.text for word in words)
    if action == "checkout" and "-b" not in arguments:
        operands = [word for word in words[1:] if not word.text.startswith("-")]
        if len(operands) > 1 or any(_may_be_path(word, root) for word in operands):
            return _DISCARDS
    return _lookup(_GIT, action, arguments)


def _may_be_path(word: Word, root: Path) -> bool:
    looks_like_one = re.search(r"^[.:]|[*?]|\.[a-zA-Z]+$|/$", word.text)
    return not word.known or bool(looks_like_one) or os.path.lexists(root / word.text)


def _lookup(table: tuple[tuple[str, str, str], ...], name: str, arguments: list[str]) -> str | None:
    line = f" {' '.join(arguments)} "
    found = (does for names, pattern, does in table if re.fullmatch(names, name) and re.search(pattern, line))
    return next(found, None)


def _is_elsewhere(target: Word, root: Path) -> bool:
    if not target.known:
        return target.text.startswith(("~", "$HOME", "${HOME"))
    if target.text in ("/dev/stdout", "/dev/stderr"):
        return False
    path = Path(os.path.realpath(root / target.text))
    is_scratch = path.is_relative_to(Path(tempfile.gettempdir()).resolve()) and not os.path.lexists(path)
    return not (path.is_relative_to(root) or is_scratch)
