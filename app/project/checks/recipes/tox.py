"""The commands of tox and nox. Both would build environments from the network, so neither is run."""

import ast
import configparser
import re
from collections.abc import Iterator
from pathlib import Path

from ...shell import system
from ..projects import items, read_text, read_toml, table
from .steps import Step, read_line, unwrapped

_SUBSTITUTIONS = {
    r"\{posargs(?::([^{}]*))?\}": r"\1",
    r"\{env_?python\}": "python",
    r"\{(toxinidir|tox_root)\}": ".",
    r"\{/\}": "/",
    r"\{[^{}]*\}": "UNKNOWN",
}


def tox_steps(folder: Path) -> Iterator[Step]:
    for lines, variables in (*_ini_environments(folder), *_toml_environments(folder)):
        filled = {name: _filled(value) for name, value in variables.items()}
        known = {name: value for name, value in filled.items() if not re.search("UNKNOWN|COV", name + value)}
        for line in lines:
            yield from read_line(_filled(line).lstrip("-! "), Step(folder, variables=known))


def _filled(text: str) -> str:
    for pattern, value in _SUBSTITUTIONS.items():
        text = re.sub(pattern, value, text)
    return text


def _ini_environments(folder: Path) -> Iterator[tuple[list[str], dict[str, str]]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(read_text(folder / "tox.ini") or read_text(folder / "setup.cfg"))
    except configparser.Error:
        return
    for name in parser.sections():
        if name.startswith("testenv") and not {"changedir", "change_dir"} & set(parser[name]):
            section = parser[name]
            lines = section.get("commands", "").replace("\\\n", " ").splitlines()
            settings = section.get("setenv", "") or section.get("set_env", "")
            variables = dict(re.findall(r"(?m)^(\w+) *= *(.*)", settings))
            yield [re.sub(r"^[\w,!{}-]+: ", "", line) for line in lines], variables


def _toml_environments(folder: Path) -> Iterator[tuple[list[str], dict[str, str]]]:
    tox = read_toml(folder / "tox.toml") or table(read_toml(folder / "pyproject.toml"), "tool", "tox")
    for section in map(table, [tox.get("env_run_base"), *table(tox, "env").values()]):
        lines = [system.join(_toml_words(command)) for command in items(section.get("commands"))]
        given = table(section, "set_env")
        yield lines, {name: value for name, value in given.items() if isinstance(value, str)}


def _toml_words(command: object) -> list[str]:
    """A table among the words stands for the user's arguments, and may give a default."""
    parts = (items(word.get("default")) if isinstance(word, dict) else [word] for word in items(command))
    return [filled for part in parts for word in part if (filled := _filled(str(word)))]


def nox_steps(folder: Path) -> Iterator[Step]:
    try:
        tree = ast.parse(read_text(folder / "noxfile.py"))
    except (SyntaxError, ValueError, RecursionError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "session.run":
            given = [word for word in node.args if ast.unparse(word) != "*session.posargs"]
            words = tuple(str(word.value) for word in given if isinstance(word, ast.Constant))
            if words and len(words) == len(given):
                yield unwrapped(Step(folder, words))
