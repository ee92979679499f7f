"""The project's functions, given the settings that a run in that folder would have."""

from pathlib import Path

from app.core.config import load_settings
from app.project import checks, shell


def detect_checks(root, paths=()):
    return checks.detect_checks(root, load_settings(root), paths)


def run_check(check, root, **options):
    return checks.run_check(check, root, load_settings(root), **options)


def confirm(before, after, root):
    return checks.confirm(before, after, root, load_settings(root))


def judge(command, root, rules=()):
    return shell.judge(command, root, load_settings(root), rules)


def run_command(command, root, **options):
    return shell.run_command(command, root, load_settings(root), **options)


def sandbox_problem():
    return shell.sandbox_problem(load_settings(Path.cwd()))
