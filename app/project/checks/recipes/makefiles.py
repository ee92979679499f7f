"""The rules of a Makefile or a justfile, as far as they can be known without running anything."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from ..projects import read_text

MAKEFILES = ("GNUmakefile", "Makefile", "makefile")
JUSTFILES = ("justfile", "Justfile", ".justfile")
_MAKE_VARIABLE = re.compile(r"(?<!\$)\$[({](\w+)[)}]")
_JUST_VARIABLE = re.compile(r"\{\{ *(\w+) *\}\}")
_ASSIGNMENT = re.compile(r"(export +)?(\w+) *([:?+!]*)= *(.*?)\s*(#.*)?")
_RULE = re.compile(r"@?([^\s:#][^:#]*?) *::?(?!=)([^#;]*)(?:;(.*)|#.*)?")
_UNKNOWN = "${unknown}"
"""Whatever holds this is a line for a shell, so it is never taken apart."""


@dataclass
class Rule:
    needs: list[str] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)


@dataclass
class Rules:
    by_name: dict[str, Rule] = field(default_factory=dict)
    exported: dict[str, str] = field(default_factory=dict)
    is_plain: bool = True
    """False if the file has settings that change how every recipe runs."""


def make_rules(folder: Path) -> Rules:
    text = next(filter(None, (read_text(folder / name) for name in MAKEFILES)), "")
    rules = _read(text, _MAKE_VARIABLE, {"MAKE": "make", "CURDIR": "."}, is_just=False)
    rules.is_plain &= not re.search(r"(?m)^(\.ONESHELL|\.EXPORT_ALL|\.IGNORE|export *$|-?include )", text)
    return rules


def just_rules(folder: Path) -> Rules:
    text = next(filter(None, (read_text(folder / name) for name in JUSTFILES)), "")
    rules = _read(text, _JUST_VARIABLE, {}, is_just=True)
    rules.is_plain &= not re.search(r"(?m)^(set (dotenv|export|working)|import |\[working|\s+#!)", text)
    return rules


def _read(text: str, variable: re.Pattern[str], values: dict[str, str], *, is_just: bool) -> Rules:
    def filled(line: str) -> str:
        for _ in range(4):
            line = variable.sub(lambda match: values.get(match[1], ""), line)[:10_000]
        return line

    rules, depth = Rules(), 0
    current: list[Rule] = []
    for line in re.sub(r"\\\n\s*", " ", text).splitlines():
        if line.startswith((" ", "\t") if is_just else "\t"):
            for rule in current:
                rule.lines += [line.strip(), _UNKNOWN] if depth else [line.strip()]
        elif re.match(r" *(ifn?(eq|def)|endif)\b", line):
            depth += -1 if "endif" in line else 1
        elif match := _ASSIGNMENT.fullmatch(line.strip()):
            exported, name, operator, value = match.groups()[:4]
            value = value.strip("\"'") if is_just else value
            if depth or operator == "!":
                values[name] = _UNKNOWN
            elif operator == "+":
                values[name] = f"{values.get(name, '')} {value}"
            elif operator != "?" or name not in values:
                values[name] = value
            rules.exported |= {name: values[name]} if exported else {}
        elif match := _RULE.fullmatch(line):
            names = filled(match[1]).split()
            current = [rules.by_name.setdefault(name, Rule()) for name in (names[:1] if is_just else names)]
            for rule in current:
                rule.needs += filled(match[2]).replace("|", " ").split()
                rule.lines += [match[3].strip()] if match[3] else []
            if is_just:
                values |= dict(re.findall(r"""(\w+)=["']([^"']*)""", match[1]))
        elif line.startswith("export "):
            rules.is_plain = False
    for rule in rules.by_name.values():
        rule.lines = [filled(line) for line in rule.lines]
    rules.exported = {name: filled(value) for name, value in rules.exported.items()}
    rules.is_plain &= not any(re.search(r"[$`]", value) for value in rules.exported.values())
    return rules
