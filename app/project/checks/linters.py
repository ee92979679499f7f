"""The findings of linters and type checkers."""

import json
import re
from pathlib import Path

from ...schemas.checks import Problem
from ..shell import CommandResult, system
from ..shell.environment import private_cache
from .runners.job import Job

_FINDING = re.compile(
    r"(?m)^(?:vet: )?(?P<path>\S[^\n(]*?\.\w+)(?::(?P<line>\d+)(?::\d+)?|\((?P<row>\d+),\d+\))"
    r":? (?!note:)(?P<message>.+)$"
)


def lint_command(job: Job) -> str:
    """Asks for one line for each finding, for no fixes, and for caches outside the workspace."""
    cache = private_cache(job.root)
    job.variables |= {"RUFF_CACHE_DIR": str(cache / "ruff"), "MYPY_CACHE_DIR": str(cache / "mypy")}
    options = {
        "ruff": ["--no-fix", "--no-fix-only", "--output-format=concise"],
        "mypy": ["--no-pretty", "--no-color-output"],
        "tsc": ["--pretty", "false", "--incremental", "--tsBuildInfoFile", str(job.scratch / "tsc")],
        "eslint": ["--format=json", f"--output-file={job.scratch / 'eslint.json'}"],
    }.get(system.program_name(job.words[0]) if job.words else "")
    return job.command(*options) if options else job.check.command


def read_problems(job: Job, result: CommandResult) -> list[Problem]:
    if (report := job.scratch / "eslint.json").is_file():
        return _eslint_errors(job, report)
    if result.exit_code == 0:
        return []
    found = ((job.locator.find(match["path"]), match) for match in _FINDING.finditer(result.output))
    return [
        Problem(path=path, line=int(match["line"] or match["row"]), message=match["message"][:300])
        for path, match in found
        if path
    ]


def _eslint_errors(job: Job, report: Path) -> list[Problem]:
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
        if finding["severity"] == 2
    ]
