"""Install Mini Cursor into .venv in this checkout, then start it.

    python install.py [ARGUMENTS]           arguments go to mini-cursor, such as -C FOLDER
    python install.py --test [ARGUMENTS]    arguments go to pytest

Only the standard library is used, in syntax that old Pythons can read far enough to be told so.
"""

import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
WINDOWS = os.name == "nt"
CHECKOUT = Path(__file__).resolve().parent
VENV = CHECKOUT / ".venv"
SCRIPTS = VENV / ("Scripts" if WINDOWS else "bin")
PYTHON = SCRIPTS / ("python.exe" if WINDOWS else "python")
PROGRAM = SCRIPTS / ("mini-cursor.exe" if WINDOWS else "mini-cursor")
STAMP = VENV / "mini-cursor-install.txt"
"""Line 1: where we made this environment, or empty if someone else did. Line 2: what is installed in it."""
FREE_BYTES = 1500 * 1000 * 1000


def main(arguments):
    if sys.version_info < OLDEST_PYTHON:
        found = ".".join(map(str, sys.version_info[:2]))
        sys.exit(f"Mini Cursor needs Python 3.11 or newer, and this is {found}. Get one from python.org.")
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


def install(extras):
    """False if there was nothing to do. The stamp is completed last, so a cut-off install is done again."""
    sources = b"".join((CHECKOUT / name).read_bytes() for name in ("requirements.txt", "pyproject.toml"))
    wanted = hashlib.sha256(sources + os.fsencode(CHECKOUT)).hexdigest()
    made_at, _, installed = (STAMP.read_text("utf-8") if STAMP.is_file() else "").partition("\n")
    if installed.startswith(wanted + extras) and PYTHON.exists() and PROGRAM.exists():
        return False
    if not PROGRAM.exists() and shutil.disk_usage(CHECKOUT).free < FREE_BYTES:
        sys.exit(
            f"Installing needs {FREE_BYTES / 1e9} GB of disk in {CHECKOUT}. Make room and run this again."
        )
    made_at = prepare_environment(made_at)
    say(f"Installing into {VENV}. The first time takes a few minutes.")
    pip = [PYTHON, "-I", "-m", "pip", "install", "--disable-pip-version-check"]
    # The lock only sets versions here, so that the tools for testing come only with --test.
    locked = ["--constraint", "requirements.txt", "--editable", f".{extras}"]
    step("Installing the libraries", [*pip, "--quiet", "--compile", *locked])
    step("Compiling Mini Cursor", [PYTHON, "-I", "-m", "compileall", "-q", CHECKOUT / "app"])
    STAMP.write_text(f"{made_at}\n{wanted}{extras}", "utf-8")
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
