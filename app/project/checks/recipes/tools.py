"""The test runners, linters, type checkers and formatters that we know a step to be."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

from ....schemas.checks import CheckKind
from .steps import Step

_PYTHON = r"(python[\d.]*|py)( -[BuEIb]+| -[WX] ?\S+)*"
_RUNNERS = {
    "pytest": rf"({_PYTHON} -m )?py\.?test",
    "unittest": rf"{_PYTHON} -m unittest",
    "django": rf"{_PYTHON} \S*manage\.py test",
    "node": r"(node|tsx)( \S+)* --test",
    "jest": r"(node (--\S+ )*\S*)?jest(\.js)?|react-scripts test",
    "vitest": r"vitest(?! bench)",
    "mocha": r"(node (--\S+ )*\S*)?(_|ts-)?mocha(\.js)?",
    "bun": r"bun test",
    "go": r"go test",
    "cargo": r"cargo( \+\S+)? test",
    "maven": r"mvnw?",
    "gradle": r"gradlew?",
}
REWRITES_OR_WATCHES = (
    r"--(fix(-only)?|unsafe(-fixes)?|write|apply(-unsafe)?|watch(All)?|exit-non-zero-on-fix)(=true)?"
)
_TAKES_VALUE = re.compile(
    r"-[lt]|--(config(-file|-path)?|rcfile|ignore(-path|-pattern)?|(extend-)?exclude|ext|plugin|cache-location"
    r"|(extend-)?select|line-length|project)"
)


@dataclass(frozen=True)
class Tool:
    name: str
    language: str
    kind: CheckKind = "lint"
    pattern: str = ""
    """How it is called, if not just by its name."""
    only_reports: str = ""
    """For a formatter, the options with which it writes nothing."""

    @property
    def is_formatter(self) -> bool:
        return bool(self.only_reports)


_TOOLS = (
    Tool("ruff format", "python", only_reports="--check|--diff"),
    Tool("ruff check", "python", pattern=r"ruff( check|(?= [^ ]*[./]))"),
    *(Tool(name, "python", only_reports="--check(-only)?|--diff") for name in ("black", "isort")),
    *(Tool(name, "python") for name in ("flake8", "pylint", "pycodestyle", "pyflakes")),
    *(Tool(name, "python", "type") for name in ("mypy", "pyright", "basedpyright", "ty check")),
    Tool("prettier", "node", only_reports="--check|-c|--list-different|-l"),
    Tool("biome format", "node", only_reports="--reporter=.*"),
    Tool("biome check", "node", pattern="biome (check|ci)"),
    *(Tool(name, "node") for name in ("eslint", "biome lint", "oxlint", "xo", "standard", "stylelint")),
    *(Tool(name, "node") for name in ("tslint", "jshint", "next lint")),
    *(Tool(name, "node", "type") for name in ("tsc", "vue-tsc")),
    Tool("gofmt", "go", pattern="gofmt|go fmt|gofumpt|goimports", only_reports="-d"),
    *(Tool(name, "go") for name in ("go vet", "golangci-lint run", "staticcheck")),
    Tool("rustfmt", "rust", pattern=r"cargo( \+\S+)? fmt|rustfmt", only_reports="--check"),
    Tool("cargo clippy", "rust", pattern=r"cargo( \+\S+)? clippy"),
    Tool("clang-format", "c", pattern=r"clang-format(-\d+)?", only_reports="--dry-run|-n"),
)


def runner_name(step: Step) -> str | None:
    return next(
        (name for name, pattern in _RUNNERS.items() if re.match(f"({pattern})( |$)", step.call)), None
    )


@dataclass(frozen=True)
class Use:
    """One call of a linter, type checker or formatter."""

    tool: Tool
    step: Step
    start: int
    """Where the arguments start among the step's words."""

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.step.words[self.start :]

    @property
    def paths(self) -> list[str]:
        """The files, folders and patterns that it is given."""
        pairs = zip(("", *self.arguments), self.arguments, strict=False)
        words = [
            word for before, word in pairs if not (word.startswith("-") or _TAKES_VALUE.fullmatch(before))
        ]
        return [
            word for word in words if re.search(r"[*{/]", word) or os.path.lexists(self.step.folder / word)
        ]

    @property
    def places(self) -> list[Path]:
        """The folders or files that its paths lie in. For a compiler, its configuration."""
        if self.is_compiler:
            project = self.step.at(self.project or ".").folder
            return [project if project.suffix == ".json" else project / "tsconfig.json"]
        fixed = [re.sub(r"[^/]*([*{]|\.\.\.).*", "", path) for path in self.paths if path[:1] != "!"]
        return [self.step.at(path).folder for path in fixed or ["."]]

    @property
    def is_compiler(self) -> bool:
        return self.tool.name.endswith("tsc")

    @property
    def project(self) -> str:
        match = re.search(r" (-p|--project|-b|--build) (?!-)(\S+)", self.step.call)
        return match[2] if match else ""

    @property
    def builds(self) -> bool:
        return self.is_compiler and "--noemit" not in self.step.call.lower()

    def overlaps(self, other: "Use") -> bool:
        pairs = [(a, b) for a in self._places_open_to(other) for b in other._places_open_to(self)]
        return self.tool == other.tool and any(a.is_relative_to(b) or b.is_relative_to(a) for a, b in pairs)

    def _places_open_to(self, other: "Use") -> list[Path]:
        """The places of this call, without those that `other` excludes by name."""
        excluded = " ".join(re.findall(r"--exclude[ =](\S+)", other.step.call))
        return [place for place in self.places if place == self.step.folder or place.name not in excluded]

    def as_check(self) -> Step | None:
        """The step, made to only report. None for a formatter that is called to write."""
        reports = any(re.fullmatch(self.tool.only_reports, word) for word in self.arguments)
        if self.tool.is_formatter and not reports:
            return None
        if self.builds:
            project = ("-p", self.project) if self.project else ()
            return replace(self.step, words=(self.step.words[0], "--noEmit", *project))
        return self.step.without(rf"{REWRITES_OR_WATCHES}|-w|--allow-(dirty|staged)|--install-types|\+stable")


def use_in(step: Step) -> Use | None:
    for tool in _TOOLS:
        match = re.match(rf"({_PYTHON} -m )?({tool.pattern or tool.name})(?= |$)", step.call)
        if match and not {"--version", "--help", "--init"} & set(step.words):
            return Use(tool, step, match[0].count(" ") + 1)
    return None
