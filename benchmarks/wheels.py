"""Whether the pinned dependencies have wheels for each system and Python, and whether install.py knows it.

python -m benchmarks.wheels        needs uv on PATH and a package index; installs nothing
"""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from install import Machine, unsupported

CHECKOUT = Path(__file__).parents[1]
PYTHONS = [(3, minor) for minor in range(11, 16)]
SYSTEMS = {
    "Linux, x86-64": ("x86_64-manylinux_2_28", "linux-x86_64", 0),
    "Linux, ARM": ("aarch64-manylinux_2_28", "linux-aarch64", 0),
    "macOS 14, ARM": ("aarch64-apple-darwin", "macosx-arm64", 14),
    "macOS 13, ARM": ("aarch64-apple-darwin", "macosx-arm64", 13),
    "macOS 13, Intel": ("x86_64-apple-darwin", "macosx-x86_64", 13),
    "Windows, x86-64": ("x86_64-pc-windows-msvc", "win-amd64", 0),
    "Windows, ARM": ("aarch64-pc-windows-msvc", "win-arm64", 0),
}
"""Each with uv's name for it, install.py's, and the version of macOS."""


def missing_wheel(target: str, macos: int, python: tuple[int, int]) -> str:
    """A package that has none, or empty."""
    command = ["uv", "pip", "compile", "--quiet", "--no-config", "requirements.txt", "--only-binary", ":all:"]
    command += ["--python-platform", target, "--python-version", "{}.{}".format(*python)]
    variables = os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{macos}.0"}
    ran = subprocess.run(command, cwd=CHECKOUT, env=variables, capture_output=True, text=True)
    found = re.search(r"([\w.-]+)(?:\{[^}]*\})?==\S+ has no (?:usable )?wheels", " ".join(ran.stderr.split()))
    if ran.returncode and not found:
        sys.exit(ran.stderr)
    return found[1] if found else ""


def cell(system: str, python: tuple[int, int]) -> tuple[str, bool]:
    target, name, macos = SYSTEMS[system]
    missing = missing_wheel(target, macos, python)
    return (f"no {missing}" if missing else "yes"), not missing or bool(
        unsupported(Machine(python, name, macos))
    )


def main() -> None:
    if not shutil.which("uv"):
        sys.exit("This needs uv: pip install uv")
    print(" " * 18 + "".join("{}.{}".format(*python).ljust(24) for python in PYTHONS))
    disagreements = 0
    with ThreadPoolExecutor(len(PYTHONS)) as pool:
        for system in SYSTEMS:
            cells = list(pool.map(cell, [system] * len(PYTHONS), PYTHONS))
            print(
                f"{system:<18}" + "".join((text + " (!)" * (not agrees)).ljust(24) for text, agrees in cells)
            )
            disagreements += sum(not agrees for _, agrees in cells)
    if disagreements:
        sys.exit("install.py would start, and fail, where there is a (!).")


if __name__ == "__main__":
    main()
