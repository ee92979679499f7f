"""Proof that one command only reads. Programs and options that are not listed here ask."""

import os
import re
from pathlib import Path

from .environment import find_program
from .git_reading import require_git_reads
from .parsing import Invocation
from .reading import Options, Reader, Unproven

_DIGITS = "0123456789"
_NO_FILES = {
    "pwd": Options("LP"),
    "true": Options(),
    "false": Options(),
    "whoami": Options(),
    "uname": Options("amnrsv"),
    "which": Options("a"),
    "basename": Options("a", "s"),
    "dirname": Options(),
    "tr": Options("cds"),
}
_NAMES = {
    "ls": Options("1aAdFghilnprRsStu", long="all almost-all color human-readable recursive"),
    "tree": Options("adfF", "IL", "dirsfirst"),
    "du": Options("achkms", "d", "max-depth= summarize human-readable"),
    "stat": Options("t", "c", "format="),
}
_CONTENTS = {
    "cat": Options("AbeEnstTv", long="number"),
    "head": Options("qv" + _DIGITS, "cn", "lines= bytes="),
    "tail": Options("qv" + _DIGITS, "cn", "lines= bytes="),
    "wc": Options("clLmw", long="lines words bytes chars"),
    "nl": Options("", "bw"),
    "sort": Options("bdfghnrsuV", "kt", "reverse unique numeric-sort"),
    "uniq": Options("cdiu", long="count"),
    "cut": Options("s", "bcdf"),
    "file": Options("b", long="mime mime-type"),
    "cmp": Options("ls"),
    "diff": Options("bBiquwy", "U", "brief unified"),
    "sed": Options("n"),
}
_SEARCH_LONG = "color= count fixed-strings ignore-case line-number files-with-matches word-regexp"
_GREP = Options("cEFhHiIlLnoPqrsvwx" + _DIGITS, "ABCem", f"{_SEARCH_LONG} recursive include= exclude-dir=")
_SEARCHES = {
    **dict.fromkeys(("grep", "egrep", "fgrep"), _GREP),
    "rg": Options("cFHilnNoqsSvwx", "ABCegmtT", f"{_SEARCH_LONG} glob= type= no-heading hidden"),
}
_FIND_FLAGS = "-print -print0 -prune -empty -not -o -or -a -and -depth -ls ! ( )"
_FIND_VALUED = "-name -iname -path -ipath -regex -iregex -type -maxdepth -mindepth -size -mtime -mmin -perm"
_BUILT_IN = ("cd", "echo", "pwd", "true", "false")
READERS = {*_NO_FILES, *_NAMES, *_CONTENTS, *_SEARCHES, *_BUILT_IN, "find"}


def require_read_only(call: Invocation, reader: Reader) -> None:
    """Raises Unproven."""
    program = call.words[0].text
    if program not in READERS and program != "git":
        raise Unproven(f"`{program}` is not known to be read-only")
    if call.assignments:
        raise Unproven(f"it sets {call.assignments[0].text.partition('=')[0]}")
    if program not in _BUILT_IN:
        _require_installed(program, reader.root)
    arguments = reader.expand(call.words[1:])
    if program == "git":
        require_git_reads(arguments, reader)
    elif program == "cd":
        _enter(arguments, reader)
    elif program == "find":
        _require_find(arguments, reader)
    elif program in _SEARCHES:
        _require_search(program, arguments, reader)
    elif program in _CONTENTS:
        _require_contents(program, arguments, reader)
    elif program in _NAMES:
        for name in _NAMES[program].operands(program, arguments)[0]:
            reader.require_inside(name)
    elif program in _NO_FILES:
        _NO_FILES[program].operands(program, arguments)


def _require_installed(program: str, root: Path) -> None:
    """A repository can bring a program of any name, in its virtual environment or `node_modules`."""
    found = find_program(program, root, root)
    if found and any(path.is_relative_to(root) for path in (Path(found), Path(found).resolve())):
        raise Unproven(f"`{program}` is a program from the workspace")


def _enter(arguments: list[str], reader: Reader) -> None:
    if len(arguments) != 1 or re.search(r"^-|\.\.", arguments[0]) or len(reader.folders) > 8:
        raise Unproven("`cd` may leave the workspace")
    reader.folders += [path for path in reader.require_inside(arguments[0]) if os.path.isdir(path)]  # noqa: PTH112


def _require_find(arguments: list[str], reader: Reader) -> None:
    rest = iter(arguments)
    for argument in rest:
        if argument in _FIND_VALUED.split():
            next(rest, None)
        elif argument not in _FIND_FLAGS.split():
            if argument.startswith("-"):
                raise Unproven(f"`find {argument}` is not known to be read-only")
            reader.require_inside(argument)


def _require_search(program: str, arguments: list[str], reader: Reader) -> None:
    operands, given = _SEARCHES[program].operands(program, arguments)
    names = operands if "e" in given else operands[1:]
    if program == "rg" or "r" in given or "recursive" in given:
        for name in names or ["."]:
            reader.require_tree(name, given.get("include", []), given.get("exclude-dir", []))
    for name in names:
        reader.require_content(name)


def _require_contents(program: str, arguments: list[str], reader: Reader) -> None:
    names, _ = _CONTENTS[program].operands(program, arguments)
    if program == "sed" and not (names and re.fullmatch(r"(\d+|\$)(,(\d+|\$))?[pq]", names.pop(0))):
        raise Unproven("only a `sed` script that prints a range of lines is known to be read-only")
    if program == "uniq" and len(names) > 1:
        raise Unproven(f"it writes {names[1]}")
    for name in names:
        reader.require_content(name)
        if program == "diff" and any(os.path.isdir(path) for path in reader.require_inside(name)):  # noqa: PTH112
            raise Unproven(f"it reads every file in {name}")
