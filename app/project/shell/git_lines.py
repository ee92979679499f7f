"""What the git commands of a command line will write, as far as their words tell."""

import re
from dataclasses import dataclass

from .parsing import Invocation, Script, Word, parse_script
from .wrappers import unwrap

_VALUED = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_KNOWN = re.compile(
    "switch|checkout|merge|rebase|stash|pull|cherry-pick|revert|reset|restore|add|commit|branch|tag|fetch"
    "|push|worktree|status|diff|log|show|rev-parse|ls-files"
)
_HARMLESS_OPTIONS = re.compile(
    r"( (-C \S+|--no-pager|-c (user\.(name|email)=\S*|commit\.gpgsign=false|core\.editor=(true|:))))*"
)
_NO_EDITOR = re.compile(r"(GIT_(SEQUENCE_)?)?EDITOR=(true|:|cat)")
_VIEWERS = ("cd", "pwd", "echo", "true", "cat", "ls", "head", "tail", "grep", "wc")
# Each pattern is searched for in "action its arguments ". Git takes a long option by its first letters.
_RUNS_OR_WRITES_MORE = re.compile(
    r"^rebase.* (-[a-z]*x|--ex)| --(output|upload-p|receive-p|exec)|^worktree (add|move)"
)
_CHECKS_OUT = re.compile(
    r"^(merge|rebase|pull|cherry-pick|revert) |^reset.* --(hard|merge|keep) |^stash (?!list|show|drop|clear)"
    r"|^(switch|checkout) (?!(-q )?(-[bc]|--create) \S+ (-q )?$|(.* )?-- )"
)
_MAY_CONFIGURE = re.compile(r"^(switch|checkout|branch|push) ")
_CONFIGURES = re.compile(
    r"^branch.* (-[mMut] |--(move|set-upstream|unset-upstream|track))"
    r"|^(switch|checkout).* (-t |--track|-[bBcC] \S+ (origin|upstream)/)"
)


@dataclass(frozen=True)
class GitCall:
    options: tuple[Word, ...]
    """Git's own, which come before the action."""
    words: tuple[Word, ...]
    """The action and its arguments."""

    @property
    def text(self) -> str:
        return "".join(f"{word.text} " for word in self.words)

    @property
    def checks_out(self) -> bool:
        """Whether it may write tracked files anywhere in the work tree."""
        return bool(_CHECKS_OUT.search(self.text))

    @property
    def may_configure(self) -> bool:
        """Whether it may write a branch's settings, such as its upstream."""
        return bool(_MAY_CONFIGURE.search(self.text))

    @property
    def configures(self) -> bool:
        """Whether it fails if it cannot write them."""
        return bool(_CONFIGURES.search(self.text))


@dataclass(frozen=True)
class GitLine:
    calls: list[GitCall]
    is_only_git: bool
    """Nothing in the line writes, but git's everyday commands."""


def git_call(call: Invocation) -> GitCall:
    start = 1
    while start < len(call.words) and call.words[start].text.startswith("-"):
        start += 2 if call.words[start].text in _VALUED else 1
    return GitCall(call.words[1:start], call.words[start:])


def git_line(command: str) -> GitLine:
    if "git" not in command:
        return GitLine([], is_only_git=False)
    script = unwrap(parse_script(command))
    calls = [git_call(call) for call in script.calls if call.program == "git"]
    return GitLine(calls, bool(calls) and _is_only_git(script))


def _is_only_git(script: Script) -> bool:
    return script.understood and script.plain and not script.writes and all(map(_is_everyday, script.calls))


def _is_everyday(call: Invocation) -> bool:
    if not all(_NO_EDITOR.fullmatch(word.text) for word in call.assignments):
        return False
    if call.words[0] != Word("git"):
        return call.words[0].text in _VIEWERS
    git = git_call(call)
    # A space inside a value must not read as the start of another option.
    options = "".join(f" {word.text.replace(' ', '_')}" for word in git.options)
    is_known = git.words and _KNOWN.fullmatch(git.words[0].text) and _HARMLESS_OPTIONS.fullmatch(options)
    return bool(is_known) and not _RUNS_OR_WRITES_MORE.search(git.text)
