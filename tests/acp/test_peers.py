"""Against programs that others wrote: acpx, and the example agent of ACP's TypeScript SDK."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.cli.conftest import MAIN
from tests.support.script import ACCEPT, DONE, plan, replace

pytestmark = pytest.mark.slow
EXAMPLE = "@agentclientprotocol/sdk/dist/examples/agent.js"


@pytest.fixture
def example_agent():
    """The package has no command, so it is looked for beside each node_modules/.bin on PATH."""
    found = [path for folder in os.get_exec_path() if (path := Path(folder).parent / EXAMPLE).is_file()]
    if not found or not shutil.which("node"):
        pytest.skip("needs node and @agentclientprotocol/sdk@1.9.0")
    return ["node", str(found[0])]


@pytest.mark.skipif(not shutil.which("acpx"), reason="needs acpx")
@pytest.mark.parametrize(
    ("policy", "after", "status"),
    [("--approve-all", "x = 2\n", "unchecked"), ("--deny-all", "x = 1\n", "rejected")],
)
def test_acpx_drives_our_agent_through_an_edit(project, model, tmp_path, policy, after, status):
    model.replies(plan("a.py"), replace("a.py", "1", "2"), DONE, ACCEPT)
    command = [
        "acpx",
        "--agent",
        shlex.join([*MAIN, "acp"]),
        policy,
        "--format",
        "json",
        "exec",
        "set x to 2",
    ]
    variables = os.environ | {"HOME": str(tmp_path)}
    ran = subprocess.run(
        command, capture_output=True, text=True, stdin=subprocess.DEVNULL, env=variables, timeout=90
    )
    assert (project / "a.py").read_text() == after, ran.stdout + ran.stderr
    messages = [json.loads(line) for line in ran.stdout.splitlines()]
    assert [each for each in messages if "error" in each] == [] and ran.stderr == ""
    assert messages[-1]["result"] == {"stopReason": "end_turn", "_meta": {"mini-cursor/status": status}}
    assert ('"newText":"x = 2\\n"' in ran.stdout) == (status == "unchecked")


def test_connect_drives_the_sdks_example_agent(project, invoke, example_agent):
    result = invoke("connect", "--", *example_agent, typed="hello\nyes\nagain\nno\n")
    allowed, refused = result.stdout.split("> again")
    assert result.exit_code == 0 and "Reading project files" in allowed and "new-host" in allowed
    assert "successfully updated" in allowed and "unchecked" in allowed
    assert "skip the configuration update" in refused and "rejected" in refused
