"""The runner behind a package script."""

import re

from ...shell.parsing import simple_words
from ..projects import package_scripts
from .job import Job


def package_script(job: Job) -> list[str]:
    """The words of the script that `npm test` and its like would run, if nothing runs before it."""
    match = re.fullmatch(
        r"(?:npm|pnpm|yarn|bun(?= run)) (?:run )?([\w:.-]+)(?: --silent)?", " ".join(job.words)
    )
    scripts = package_scripts(job.folder) if match else {}
    if not match or f"pre{match[1]}" in scripts or not (script := scripts.get(match[1], "").strip()):
        return []
    words = simple_words(script, job.folder) or []
    return words if words and "=" not in words[0] else []
