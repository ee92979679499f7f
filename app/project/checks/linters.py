"""The findings of linters and type checkers."""

import json
import re
from pathlib import Path

from ...schemas.checks import Problem
from ..shell import CommandResult
from ..shell.environment import private_cache
from .recipes.steps import Step, read_line
from .recipes.tools import Use, use_in
from .runners.job import Job
from .runners.rust import choose_target_folder

_FINDING = re.compile(
    r"(?m)^(?:vet: )?(?P<path>\S[^\n(]*?\.\w+)(?::(?P<line>\d+)(?::\d+)?|\((?P<row>\d+),\d+\))"
    r":? (?!note:)(?P<message>.+)$"
)
_UNFORMATTED = re.compile(
    r"(?m)^(?:\[warn\] |[Ww]ould reformat:? |Diff in |--- | *--> )?(\S+?\.\w+)(?:[:\t].*| at line.*)?$"
)


def lint_command(job: Job) -> str:
    """Asks for one line for each finding, for no fixes, and for caches outside the workspace."""
    cache = private_cache(job.root)
    job.variables |= {f"{name.upper()}_CACHE_DIR": str(cache / name) for name in ("ruff", "mypy", "black")}
    use = _use(job)
    if use is None or not job.words:
        return job.check.command
    if use.tool.language == "rust":
        choose_target_folder(job)
    compiler = ["--pretty", "false", "--incremental", "--tsBuildInfoFile", str(job.scratch / "tsc")]
    options = {
        "ruff check": ["--no-fix", "--no-fix-only", "--output-format=concise"],
        "mypy": ["--no-pretty", "--no-color-output"],
        "tsc": compiler,
        "vue-tsc": compiler,
        "eslint": ["--format=json", f"--output-file={job.scratch / 'eslint.json'}", "--no-cache"],
        "cargo clippy": ["--message-format=short"],
    }.get(use.tool.name, [])
    if options:  # Our options replace the project's own.
        job.drop_options("-f|-o|--(output-|message-)?format|--output-file", flags="--(no-)?fix")
    end = job.words.index("--") if "--" in job.words else len(job.words)
    job.words[end:end] = options
    return job.command()


def _use(job: Job) -> Use | None:
    return use_in(read_line(job.check.command, Step(job.folder))[0])


def read_problems(job: Job, result: CommandResult) -> list[Problem]:
    if (report := job.scratch / "eslint.json").is_file():
        return _eslint_errors(job, report, with_warnings="--max-warnings" in job.check.command)
    if result.exit_code == 0:
        return []
    use = _use(job)
    if use and use.tool.is_formatter:
        paths = dict.fromkeys(filter(None, map(job.locator.find, _UNFORMATTED.findall(result.output))))
        return [
            Problem(path=path, line=1, message=f"not formatted as {use.tool.name} would") for path in paths
        ]
    found = ((job.locator.find(match["path"]), match) for match in _FINDING.finditer(result.output))
    return [
        Problem(path=path, line=int(match["line"] or match["row"]), message=match["message"][:300])
        for path, match in found
        if path
    ]


def _eslint_errors(job: Job, report: Path, *, with_warnings: bool) -> list[Problem]:
    try:
        files = json.loads(report.read_bytes())
    except ValueError:
        return []
    return [
        Problem(
            path=job.locator.relative(file["filePath"]),
            line=finding.get("line") or 1,
            message=finding["message"] + (f" [{finding['ruleId']}]" if finding.get("ruleId") else ""),
        )
        for file in files
        for finding in file["messages"]
        if finding["severity"] == 2 or with_warnings
    ]
