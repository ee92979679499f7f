"""Install Mini Cursor into .venv in this checkout, then start it.

    python install.py [ARGUMENTS]           arguments go to mini-cursor, such as -C FOLDER
    python install.py --test [ARGUMENTS]    arguments go to pytest

Only the standard library is used, in syntax that old Pythons can read far enough to be told so.
"""

import hashlib
import os
import platform
import shlex
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections import namedtuple
from pathlib import Path

OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 14)
WINDOWS = os.name == "nt"
CHECKOUT = Path(__file__).resolve().parent
VENV = CHECKOUT / ".venv"
SCRIPTS = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = SCRIPTS / ("python.exe" if WINDOWS else "python")
PROGRAM = SCRIPTS / ("mini-cursor.exe" if WINDOWS else "mini-cursor")
STAMP = VENV / "mini-cursor-install.txt"
"""Line 1: where we made this environment, or empty if someone else did. Line 2: what is installed in it."""
FREE_MEGABYTES = {"": 900, "[dev,postgres]": 1500}
"""What is installed, and what pip unpacks on the way."""
FIRST_USE = (
    "import mini_cursor.frontends.cli.main, mini_cursor.graph.agent, langchain_ollama, langchain_openai"
)
Machine = namedtuple("Machine", "python name macos")


def main(arguments):
    problem = unsupported(this_machine())
    if problem:
        sys.exit(problem)
    is_test = arguments[:1] == ["--test"]
    fresh = install("[dev,postgres]" if is_test else "")
    if is_test:
        os.chdir(CHECKOUT)
        os.environ["PATH"] = os.pathsep.join([str(SCRIPTS), *os.get_exec_path()])
        hand_over([str(PYTHON), "-m", "pytest", *arguments[1:]])
    advice = link_command()
    if advice or fresh:
        say(advice or "Installed. The `mini-cursor` command now works in any folder.")
    hand_over([str(PROGRAM), *arguments])


def this_machine():
    name = sysconfig.get_platform()
    if sys.platform == "darwin":
        # One Python may hold the code for both processors.
        return Machine(
            sys.version_info[:2], f"macosx-{platform.machine()}", int(platform.mac_ver()[0].split(".")[0])
        )
    return Machine(sys.version_info[:2], name, 0)


def unsupported(machine):
    """What would work, if the pinned libraries have no wheels for it. `benchmarks.wheels` checks this."""
    found = "{}.{}".format(*machine.python)
    if machine.python < OLDEST_PYTHON:
        return f"Mini Cursor needs Python 3.11 or newer, and this is {found}. Get one from python.org."
    if machine.python > NEWEST_PYTHON:
        return f"Chroma does not install with Python {found} yet. Run this with Python 3.11 to 3.14."
    if machine.name in ("win-arm64", "win32"):
        return (
            "Some of the libraries are not built for this Python. Use the x86-64 Python for Windows, or WSL."
        )
    if machine.name == "macosx-arm64" and machine.macos < 14 and machine.python >= (3, 14):
        return (
            f"On macOS {machine.macos}, Chroma does not install with Python {found}. Use Python 3.11 to 3.13."
        )
    return None


def fingerprint():
    sources = b"".join((CHECKOUT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    return hashlib.sha256(sources + os.fsencode(CHECKOUT)).hexdigest()


def read_stamp():
    made_at, _, installed = (STAMP.read_text("utf-8") if STAMP.is_file() else "").partition("\n")
    return made_at, installed


def is_installed(extras):
    return read_stamp()[1].startswith(fingerprint() + extras) and PYTHON.exists() and PROGRAM.exists()


def install(extras):
    """False if there was nothing to do. The stamp is completed last, so a cut-off install is done again."""
    if is_installed(extras):
        return False
    needed = FREE_MEGABYTES[extras]
    if not PROGRAM.exists() and shutil.disk_usage(CHECKOUT).free < needed * 10**6:
        sys.exit(f"Installing needs {needed / 1000} GB of disk in {CHECKOUT}. Make room and run this again.")
    made_at = prepare_environment(read_stamp()[0])
    say(f"Installing into {VENV}. The first time takes a few minutes.")
    pip = [PYTHON, "-I", "-m", "pip", "install", "--disable-pip-version-check"]
    # The lock only sets versions here, so that the tools for testing come only with --test.
    locked = ["--constraint", "requirements.txt", "--editable", f".{extras}"]
    # Most modules of the libraries are never imported, so a user gets bytecode only for those that are.
    step("Installing the libraries", [*pip, "--quiet", "--compile" if extras else "--no-compile", *locked])
    if not extras:
        succeeds([PYTHON, "-I", "-c", FIRST_USE])
    step("Compiling Mini Cursor", [PYTHON, "-I", "-m", "compileall", "-q", CHECKOUT / "app"])
    STAMP.write_text(f"{made_at}\n{fingerprint()}{extras}", "utf-8")
    return True


def prepare_environment(made_at):
    """Ours is made again unless it was finished here. Someone else's is added to, and never cleared."""
    if VENV.exists() and not made_at and any(VENV.iterdir()):
        if not succeeds([PYTHON, "-I", "-c", f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})"]):
            sys.exit(
                f"{VENV} is not an environment of Python 3.11 or newer. Move it away and run this again."
            )
    elif made_at != str(VENV) or not (PYTHON.exists() and PROGRAM.exists()):
        # pip cannot be trusted to mend a package that it was killed in the middle of.
        if VENV.exists():
            shutil.rmtree(VENV.resolve())
        VENV.resolve().mkdir()
        made_at = str(VENV)
        STAMP.write_text(made_at, "utf-8")
        step("Making the environment", [sys.executable, "-I", "-m", "venv", "--without-pip", VENV])
    if not succeeds([PYTHON, "-I", "-m", "pip", "--version"]) and not succeeds([PYTHON, "-Im", "ensurepip"]):
        sys.exit("This Python cannot install pip. On Debian or Ubuntu, run: sudo apt install python3-venv")
    return made_at


def link_command():
    """Put `mini-cursor` in ~/.local/bin. Returns what the user must still do, if anything."""
    link = Path.home() / ".local" / "bin" / ("mini-cursor.cmd" if WINDOWS else "mini-cursor")
    found = shutil.which("mini-cursor")
    if found and Path(found).samefile(PROGRAM) and Path(found).parent != SCRIPTS:
        return None
    try:
        linked = write_script(link) if WINDOWS else write_link(link)
    except (OSError, UnicodeError):
        linked = False
    found = shutil.which("mini-cursor")
    if linked and found and (Path(found).samefile(link) or Path(found).samefile(PROGRAM)):
        return None
    folder = str(link.parent if linked else SCRIPTS)
    if WINDOWS:
        line = "$env:Path = '" + folder.replace("'", "''") + ";' + $env:Path"
    elif linked:
        line = f'export PATH={shlex.quote(folder)}:"$PATH"'
    else:
        # The environment's folder also holds a `python`, which must not hide the user's own.
        line = "alias mini-cursor=" + shlex.quote(shlex.quote(str(PROGRAM)))
    return f"To use `mini-cursor` in any folder, run this line and add it to your shell's profile:\n  {line}"


def write_link(link):
    if link.is_symlink() and not link.exists() and link.readlink().match(".venv/bin/mini-cursor"):
        link.unlink()  # ours, from a checkout that has moved
    if not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(PROGRAM)
    return link.samefile(PROGRAM)


def write_script(link):
    """Windows lets few users make links."""
    script = ('@"' + str(PROGRAM).replace("%", "%%") + '" %*\r\n').encode("oem")
    if not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.write_bytes(script)
    return link.read_bytes() == script


def step(doing, command):
    # Standard output is kept for the program that we start, which may print JSON.
    if subprocess.call(command, stdin=subprocess.DEVNULL, stdout=sys.stderr, cwd=CHECKOUT):
        sys.exit(f"{doing} failed, for the reason above. Run this again once that is solved.")


def succeeds(command):
    try:
        return subprocess.call(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def hand_over(command):
    if not WINDOWS:
        os.execv(command[0], command)
    # Windows has no exec, and sends Ctrl-C to us as well as to the program, which handles it itself.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call(command))


def say(text):
    print(text, file=sys.stderr, flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        say("Stopped. Run this again to finish.")
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Cannot install: {error}.")
