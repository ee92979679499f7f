"""Each script, loaded into its own shell on a terminal."""

import os
import shlex
import shutil

import pytest

from tests.cli.conftest import MAIN

pytestmark = pytest.mark.slow
SHELLS = {
    "bash": (["--norc"], 'eval "$(mini-cursor completion bash)"'),
    "zsh": (["-f"], 'autoload -U compinit; compinit -u -D; eval "$(mini-cursor completion zsh)"'),
    "fish": (["--no-config"], "mini-cursor completion fish | source"),
}


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_a_command_and_a_setting(workspace, tmp_path, name):
    pexpect = pytest.importorskip("pexpect")
    shell = shutil.which(name) or pytest.skip(f"{name} is not installed")
    launcher = tmp_path / "mini-cursor"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.join(MAIN)} "$@"\n')
    launcher.chmod(0o755)
    variables = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "HOME": str(tmp_path), "TERM": "dumb"}
    options, loading = SHELLS[name]
    child = pexpect.spawn(shell, options, env=os.environ | variables, encoding="utf-8", timeout=60)
    try:
        child.sendline(f"{loading}; printf 'load%s\\n' ed")
        child.expect("loaded")
        child.sendline("mini-cursor conf\tget embed_m\t")
        child.expect("nomic-embed-text")
    finally:
        child.close(force=True)
