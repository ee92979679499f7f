"""`cargo test`. Stable Rust has no machine-readable report, so its line for each test is read."""

import re
from pathlib import Path

from ....core.storage import read_records
from ....schemas.checks import Outcome
from ...shell import CommandResult, system
from ...shell.environment import private_cache, up_to
from ..projects import read_text
from .job import Job, Report, Runner, ending

_BUILT = "built.jsonl"
_OUTCOMES: dict[str, Outcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_TARGET = re.compile(r"(?m)^ +(?:Running (?:unittests )?(\S+) \((.*)\)|Doc-tests (\S+))$")
_RESULT = re.compile(r"(?m)^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored|)")
_PRINTED = re.compile(r"(?ms)^---- ([^\n]+) stdout ----\n(.*?)(?=^---- |^failures:)")


def _cargo_words(job: Job) -> tuple[list[str], list[str]]:
    """Cargo's own arguments, and those for the test programs."""
    end = job.words.index("--") if "--" in job.words else len(job.words)
    hidden = ("-q", "--quiet", "--no-fail-fast", "--nocapture")
    ours, theirs = (
        [word for word in part if word not in hidden] for part in (job.words[:end], job.words[end + 1 :])
    )
    return ours, theirs


def _build(job: Job) -> str:
    ours, _ = _cargo_words(job)
    words = [word for word in ours if word != "--doc"]
    words += ["--no-run", "--message-format=json-render-diagnostics"]
    return f"{system.join(words)} > {system.join([str(job.scratch / _BUILT)])}"


def choose_target_folder(job: Job) -> None:
    """A project that has never been built is not given a `target` folder."""
    built_before = any((place / "target").is_dir() for place in up_to(job.root, job.folder))
    if not built_before and "CARGO_TARGET_DIR" not in job.variables:
        job.variables["CARGO_TARGET_DIR"] = str(private_cache(job.root) / "cargo")


def _prepare(job: Job) -> str:
    choose_target_folder(job)
    job.variables["RUST_BACKTRACE"] = "1"
    # An edit stops the baseline in mid-build, which can leave an incremental cache that no longer links.
    job.variables.setdefault("CARGO_INCREMENTAL", "0")
    ours, theirs = _cargo_words(job)
    return system.join([*ours, "--no-fail-fast", "--", *theirs])


def _read(job: Job, result: CommandResult) -> Report:
    report = Report()
    targets = list(_TARGET.finditer(result.output))
    sources = _sources(job)
    for target, following in zip(targets, [*targets[1:], None], strict=False):
        source = sources.get(Path(target[2]).name, target[1]) if target[1] else ""
        name = job.locator.relative(source) if source else f"{target[3]} docs"
        _read_target(job, report, name, result.output[target.end() : following and following.start()], result)
    if not targets and (
        errors := re.findall(r"(?ms)^error(?!: could not compile)[\[:].*?(?:\n\n|\Z)", result.output)
    ):
        report.add(job.check.command, "error", job.locator.explain("".join(errors), []))
    return report


def _sources(job: Job) -> dict[str, str]:
    """The top source file of each test program. Cargo prints it without the folder of its package."""
    built = [record for record in read_records(job.scratch / _BUILT) if record.get("executable")]
    return {Path(record["executable"]).name: record["target"]["src_path"] for record in built}


def _id(job: Job, target: str, name: str) -> str:
    """The file that holds the test, then the test's name."""
    # The name of a documentation test holds its line, which any edit above it moves.
    if doctest := re.fullmatch(r"(.+?) - (.*?) ?\(line \d+\).*", name):
        return f"{job.locator.find(doctest[1]) or doctest[1]}::{doctest[2] or 'crate'} (doctest)"
    file = job.root / target
    folder = file.parent
    for module in name.split("::")[:-1]:
        candidates = (folder / f"{module}.rs", folder / module / "mod.rs")
        is_inline = re.search(rf"\bmod {re.escape(module)}\s*\{{", read_text(file))
        if not is_inline:
            file = next(filter(Path.is_file, candidates), file)
        folder /= module
    return f"{job.locator.relative(str(file))}::{name}"


def _read_target(job: Job, report: Report, target: str, text: str, result: CommandResult) -> None:
    printed = dict(_PRINTED.findall(text))
    for name, word in _RESULT.findall(text):
        test = report.unique(_id(job, target, name))
        if word:
            message, _, stack = printed.get(name, "").partition("stack backtrace:")
            message = re.sub(r"thread '.*' (\(\d+\) )?panicked at .*", "", message)
            report.add(test, _OUTCOMES[word], job.locator.explain(message, job.locator.frames(stack)))
        else:
            report.add(test, "failed", ending(result))
    if "test result:" not in text and re.search(r"(?m)^running \d+ test", text):
        slow = re.findall(r"(?m)^test (\S+) has been running for", text)
        for test in [_id(job, target, name) for name in slow] or [target]:
            report.add(test, "failed", ending(result))


CARGO = Runner(_prepare, _read, build=_build, litter=("Cargo.lock",))
