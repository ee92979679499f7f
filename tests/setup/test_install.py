"""install.py, run for real with pip on a stand-in project that needs nothing from a registry."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from install import Machine, unsupported
from tests.support.files import write

pytestmark = [
    pytest.mark.skipif(sys.platform == "win32", reason="these check links and POSIX shell lines"),
    pytest.mark.slow,
]

INSTALLER = Path(__file__).parents[2] / "install.py"
BACKEND = """
import os, zipfile

REPORT = '''import json, os, sys
def main():
    print(json.dumps([__name__, os.getcwd(), sys.argv[1:]]))
    sys.exit(3)
'''

def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "standin-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("agent.py", REPORT)
        wheel.writestr("pytest.py", REPORT + "main()")
        info = "standin-1.dist-info/"
        wheel.writestr(info + "METADATA", "Metadata-Version: 2.1\\nName: standin\\nVersion: 1\\n")
        wheel.writestr(info + "WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr(info + "entry_points.txt", "[console_scripts]\\nmini-cursor = agent:main\\n")
        wheel.writestr(info + "RECORD", "")
    return name

build_wheel = build_editable
"""
PROJECT = {
    "install.py": INSTALLER.read_text(),
    "backend.py": BACKEND,
    "requirements.txt": "",
    "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    "app/core.py": "",
}


def install(checkout, home, *arguments, path=()):
    variables = {"HOME": str(home), "PATH": os.pathsep.join(map(str, path)) or os.devnull}
    variables |= {"PIP_NO_INDEX": "1", "PIP_CONFIG_FILE": os.devnull, "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, checkout / "install.py", *arguments]
    return subprocess.run(command, cwd=home, env=variables, capture_output=True, text=True)


def works_after(advice, folder):
    """Whether `mini-cursor` runs in a shell that was given the line that we printed."""
    script = f"{advice.splitlines()[-1]}\nmini-cursor hi\n"
    shell = subprocess.run(["/bin/sh", "-c", script], cwd=folder, capture_output=True, text=True)
    return json.loads(shell.stdout)[2] == ["hi"]


@pytest.fixture(scope="module")
def checkout(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install").resolve() / "my checkout"
    write(folder, PROJECT)
    first = install(folder, folder.parent)
    assert first.returncode == 3, first.stderr
    return folder


def test_second_run_only_starts_the_agent_where_it_was_called(checkout, tmp_path):
    run = install(checkout, tmp_path, "-C", "a b", path=[tmp_path / ".local" / "bin"])
    assert json.loads(run.stdout) == ["agent", str(tmp_path.resolve()), ["-C", "a b"]]
    assert (run.returncode, run.stderr) == (3, "")
    assert (tmp_path / ".local" / "bin" / "mini-cursor").samefile(checkout / ".venv" / "bin" / "mini-cursor")


def test_bytecode_is_compiled_whatever_the_environment_says(checkout):
    assert list((checkout / "app" / "__pycache__").glob("core.*.pyc"))


def test_test_flag_runs_pytest_in_the_checkout(checkout, tmp_path):
    run = install(checkout, tmp_path, "--test", "-k", "undo")
    assert json.loads(run.stdout) == ["__main__", str(checkout), ["-k", "undo"]]
    assert run.returncode == 3


def test_tools_for_testing_are_installed_once_and_then_serve_both_commands(checkout, tmp_path):
    install(checkout, tmp_path, "--test")
    runs = [install(checkout, tmp_path, *arguments) for arguments in ([], ["--test"])]
    assert not any("Installing" in run.stderr for run in runs)


def test_command_that_is_not_on_path_gets_the_line_that_puts_it_there(checkout, tmp_path):
    assert works_after(install(checkout, tmp_path).stderr, tmp_path)


def test_someone_elses_command_is_left_alone(checkout, tmp_path):
    write(tmp_path, {".local/bin/mini-cursor": "mine"})
    assert works_after(install(checkout, tmp_path).stderr, tmp_path)
    assert (tmp_path / ".local" / "bin" / "mini-cursor").read_text() == "mine"


def test_link_to_a_checkout_that_is_gone_is_replaced(checkout, tmp_path):
    link = tmp_path / ".local" / "bin" / "mini-cursor"
    link.parent.mkdir(parents=True)
    link.symlink_to(tmp_path / "gone" / ".venv" / "bin" / "mini-cursor")
    install(checkout, tmp_path)
    assert link.resolve().is_relative_to(checkout)


def test_changed_requirements_are_installed_and_a_failure_is_not_taken_for_success(checkout, tmp_path):
    (checkout / "requirements.txt").write_text("./absent\n")
    failed = install(checkout, tmp_path)
    (checkout / "requirements.txt").write_text("")
    assert (failed.returncode, failed.stdout) == (1, "")
    assert failed.stderr.splitlines()[-1].startswith("Installing the libraries failed")


def test_copied_checkout_gets_an_environment_of_its_own(checkout, tmp_path):
    copy = shutil.copytree(checkout, tmp_path.resolve() / "copy", symlinks=True)
    assert install(copy, tmp_path).returncode == 3
    assert str(copy) in (copy / ".venv" / "bin" / "mini-cursor").read_text()


def test_someone_elses_venv_folder_is_never_cleared(tmp_path):
    write(tmp_path, PROJECT | {".venv/notes.txt": "mine"})
    run = install(tmp_path, tmp_path)
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert [path.name for path in (tmp_path / ".venv").iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("machine", "advice"),
    [
        (Machine((3, 15), "linux-x86_64", 0), "Python 3.11 to 3.14"),
        (Machine((3, 12), "win-arm64", 0), "x86-64 Python"),
        (Machine((3, 14), "macosx-arm64", 13), "Python 3.11 to 3.13"),
    ],
)
def test_a_machine_without_wheels_is_told_what_would_work(machine, advice):
    assert advice in unsupported(machine)


def test_the_usual_machines_are_not_refused():
    systems = [
        ("linux-x86_64", 0),
        ("linux-aarch64", 0),
        ("macosx-arm64", 14),
        ("macosx-x86_64", 13),
        ("win-amd64", 0),
    ]
    assert [each for each in systems for minor in (11, 14) if unsupported(Machine((3, minor), *each))] == []


def test_old_python_gets_one_clear_line(tmp_path):
    write(tmp_path, PROJECT)
    program = (
        "import ast, runpy, sys; ast.parse(open('install.py').read(), feature_version=(3, 7));"
        "sys.version_info = (3, 9, 2); runpy.run_path('install.py', run_name='__main__')"
    )
    run = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert run.stderr == "Mini Cursor needs Python 3.11 or newer, and this is 3.9. Get one from python.org.\n"
    assert not (tmp_path / ".venv").exists()
