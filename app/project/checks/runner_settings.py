"""The parts of a project's configuration that decide which tests run, and how they are judged."""

import fnmatch
import re
from collections.abc import Callable

from .projects import json_object, table, toml


def _whole(text: str) -> object:
    return [line.strip() for line in text.splitlines() if not re.match(r"\s*(#|//|$)", line)]


def _matches(pattern: str) -> Callable[[str], object]:
    return lambda text: ["".join(match[0].split()) for match in re.finditer(pattern, text)]


def _pyproject(text: str) -> object:
    return table(toml(text), "tool").get("pytest")


def _package(text: str) -> object:
    package = json_object(text)
    scripts = table(package, "scripts")
    real = {name: line for name, line in scripts.items() if "no test specified" not in str(line)}
    tests = {name: line for name, line in real.items() if "test" in name}
    return tests | {name: package[name] for name in ("jest", "vitest", "mocha", "ava") if name in package}


def _from_block(opening: str) -> Callable[[str], object]:
    """Each block that begins with `opening`, up to its closing brace."""

    def blocks(text: str) -> object:
        found = []
        for match in re.finditer(opening, text):
            depth, end = 0, len(text)
            for brace in re.finditer(r"[{}]", text[match.start() :]):
                depth += 1 if brace[0] == "{" else -1
                if depth <= 0:
                    end = match.start() + brace.end()
                    break
            found.append("".join(text[match.start() : end].split()))
        return found

    return blocks


_READERS: dict[str, Callable[[str], object]] = {
    "pytest.ini .pytest.ini pytest.toml .pytest.toml": _whole,
    "sitecustomize.py usercustomize.py pytest.py unittest.py": _whole,
    "jest.config.* jest.setup.* vitest.config.* vitest.setup.* setupTests.* .mocharc.* .rspec": _whole,
    "bunfig.toml": _matches(r"(?m)^\[test\].*(\n(?!\[).*)*"),
    "justfile Justfile .justfile": _matches(r"(?m)^@?(tests?|check)\b.*:.*(\n[ \t].*)*"),
    "junit-platform.properties maven.config phpunit.xml*": _whole,
    "pyproject.toml": _pyproject,
    "setup.cfg tox.ini": _matches(r"(?m)^\[(tool:pytest|pytest|testenv.*)\].*(\n(?!\[).*)*"),
    "package.json": _package,
    "vite.config.*": _from_block(r"\btest\s*:\s*\{"),
    "Cargo.toml": _matches(r"(?m)^\s*(autotests|doctest|test|harness|overflow-checks)\s*=.*"),
    "pom.xml": _matches(
        r"(?s)<(skipTests|maven\.test\.[\w.]+|testSourceDirectory|excludedGroups)>.*?</\1>"
        r"|maven-(surefire|failsafe)-plugin((?!</plugin>).)*?<configuration>.*?</configuration>"
    ),
    "build.gradle build.gradle.kts": _from_block(r"(?m)^.*\b[tT]est\b.*\{\s*$|^\s*(tasks\.)?test\b.*"),
    "Makefile makefile GNUmakefile": _matches(r"(?m)^(tests?|check)\s*:.*(\n\t.*)*|^\.IGNORE.*"),
}
# In a file that had no test settings before, only these words can leave tests out.
_NARROWING = re.compile(
    r"(?i)skip|ignore|exclude|deselect|addopts|testpaths|python_(files|classes|functions)|norecursedirs"
    r"|testMatch|testRegex|NamePattern|name-pattern|include|filter|passWithNoTests|setupFiles|NameMapper"
    r"|=false|exit"
)


def changed_runner_settings(path: str, before: str, after: str) -> str | None:
    name = path.rpartition("/")[2]
    for patterns, read in _READERS.items():
        if any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns.split()):
            old, new = read(before), read(after)
            stands_in = name.endswith(".py") and not before and "/" not in path.removeprefix("src/")
            narrows = not name.endswith(".py") and (old or _NARROWING.search(str(new)))
            if old != new and (stands_in or narrows):
                return f"{path} changes how the tests are run"
    return None
