"""The commands of docs/walkthrough.md, in a terminal, with an empty home folder and a scripted model."""

import os
import re
import shutil
import sys
from pathlib import Path

import pexpect
import pytest

import install
from app.prompts.planner import COMMIT_LENGTH
from tests.support.script import SMALL, route

pytestmark = pytest.mark.slow

PAGE = install.CHECKOUT / "docs/walkthrough.md"
CUT_OFF = "Return None from mean for an empty list, and add a test that shows prec".rjust(COMMIT_LENGTH)
"""A message that the server has cut inside a word, at the schema's length."""


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@pytest.mark.skipif(not install.is_installed(""), reason="install.py would have to download the libraries")
def test_the_walkthrough_ends_with_the_fix_and_its_test_committed(model, tmp_path):
    model.show = SMALL
    model.usual["other"] = lambda request: {"result": "None"} if request.get("format") else "Hello"
    model.usual["rewrite"] = "(values):\n    return sum(values) / len(values) if values else None\n"
    model.replies(route("debugging"), {"message": CUT_OFF})
    script = "".join(re.findall(r"```sh\n(.*?)```", PAGE.read_text(), re.DOTALL))
    (tmp_path / ".gitconfig").write_text("[user]\nname = t\nemail = t@example.invalid\n")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.defpath])
    variables = os.environ | {"HOME": str(tmp_path), "PATH": path, "TERM": "dumb", "NO_COLOR": "1"}
    shell = pexpect.spawn("sh", ["-ec", script], cwd=install.CHECKOUT, env=variables, encoding="utf-8")
    screen, questions = "", 0
    while shell.expect([r"yes/no", pexpect.EOF], timeout=120) == 0:
        screen, questions = screen + shell.before, questions + 1
        shell.sendline("yes")
    screen += shell.before
    shell.close()
    assert (shell.exitstatus, questions) == (0, 3), screen
    assert "Proved by" in screen and "2 files changed" in screen, screen
    assert "that shows prec" not in screen and "that shows" in screen, screen
    assert "else None" in (tmp_path / "stats/stats.py").read_text()
