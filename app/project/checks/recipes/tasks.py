"""Following a step into the package script, Makefile target or recipe that it calls."""

import re
from dataclasses import replace
from fnmatch import fnmatchcase

from ...shell import system
from ..projects import package_scripts
from .makefiles import Rules, just_rules, make_rules
from .steps import Step, read_line, unwrapped

_MAX_DEPTH = 6
_SCRIPT_CALL = re.compile(
    r"(?P<manager>npm|pnpm|yarn|bun(?= run)|node(?= --run))( -s| --silent)?( run| run-script| --run)?"
    r"( -s| --silent)? (?P<name>\w[\w:.-]*)( -s| --silent| --if-present)*(?P<dashes> --)?(?= |$)"
)
_OWN_COMMANDS = ("install", "add", "i", "ci", "dlx", "publish", "pack", "workspace", "workspaces", "audit")


def expanded(step: Step) -> list[Step]:
    """The steps that `step` comes down to. What cannot be followed stays as it is."""
    if step.launcher or len(step.tasks) >= _MAX_DEPTH:
        return [step]
    for follow in (_package_script, _several_scripts, _targets):
        if (steps := follow(step)) is not None:
            return steps
    return [step]


def steps_of(line: str, caller: Step) -> list[Step]:
    return [each for step in read_line(line, caller) for each in expanded(step)]


def _package_script(step: Step) -> list[Step] | None:
    match = _SCRIPT_CALL.match(step.call)
    if not match:
        return None
    name, arguments = match["name"], step.words[match[0].count(" ") + 1 :]
    name = "test" if name == "t" else name
    scripts = package_scripts(step.folder)
    is_npm = match["manager"] == "npm"
    if name not in scripts:
        is_program = not is_npm and name not in (*_OWN_COMMANDS, "test", "run")
        return expanded(unwrapped(replace(step, words=(name, *arguments)))) if is_program else None
    is_for_manager = arguments and arguments[0].startswith("-") and is_npm and not match["dashes"]
    if name in step.tasks or is_for_manager:
        return None
    scripts[name] = f"{scripts[name]} {system.join(arguments)}".strip()
    is_modern_yarn = match["manager"] == "yarn" and (step.folder / ".yarnrc.yml").exists()
    runs_alone = match["manager"] == "node" or is_modern_yarn
    steps = []
    for task in [name] if runs_alone else [f"pre{name}", name, f"post{name}"]:
        steps += steps_of(scripts.get(task, ""), replace(step, tasks=(*step.tasks, task)))
    return steps


def _several_scripts(step: Step) -> list[Step] | None:
    if not re.fullmatch(r"(npm-run-all2?|run-s|run-p)( (-[spcl]|--[a-z-]+|\w[\w:*.-]*))+", step.call):
        return None
    scripts = package_scripts(step.folder)
    names = [name for word in step.words[1:] for name in scripts if fnmatchcase(name, word)]
    return [each for name in names for each in expanded(replace(step, words=("npm", "run", name)))] or None


def _targets(step: Step) -> list[Step] | None:
    if not re.fullmatch(r"(make|just)( -s| --silent)?( \w[\w.-]*)+", step.call):
        return None
    rules = make_rules(step.folder) if step.call.startswith("make") else just_rules(step.folder)
    names = [word for word in step.words[1:] if not word.startswith("-")]
    if not all(name in rules.by_name and name not in step.tasks for name in names):
        return None
    done: set[str] = set()
    return [each for name in names for each in _target(name, rules, step, done)]


def _target(name: str, rules: Rules, caller: Step, done: set[str]) -> list[Step]:
    if name in done or (name not in rules.by_name and (caller.folder / name).exists()):
        return []
    done.add(name)
    as_called = replace(caller, words=(caller.words[0], name))
    if name not in rules.by_name:
        return [as_called]
    rule = rules.by_name[name]
    inner = replace(caller, tasks=(*caller.tasks, name), variables=caller.variables | rules.exported)
    steps = [each for need in rule.needs for each in _target(need, rules, caller, done)]
    for line in rule.lines:
        command = line.lstrip("@+- ")
        steps += steps_of(command, replace(inner, may_fail="-" in line.removesuffix(command)))
    # Only make knows whether a file is up to date, and what its functions give.
    is_file = "." in name or "/" in name or (caller.folder / name).is_file()
    has_pattern_or_setting = re.search(r"[$%=(]", " ".join(rule.needs))
    needs_make = is_file or has_pattern_or_setting or re.search(r"\$|\{\{", " ".join(rule.lines))
    return steps if rules.is_plain and not needs_make else [replace(as_called, inside=tuple(steps))]
