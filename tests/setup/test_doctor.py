import os
import re

import pytest

from app.core.paths import state_dir
from app.frontends.cli.doctor import doctor
from tests.support.files import write


@pytest.fixture
def examine(workspace, capsys, monkeypatch):
    """The exit code, and each topic's level and text."""
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], os.defpath]))

    def run(**flags):
        code = doctor(workspace, flags)
        lines = re.findall(r"^(ok|warning|problem) +(\w+) +(.*)$", capsys.readouterr().out, re.MULTILINE)
        return code, {topic: f"{level}: {text}" for level, topic, text in lines}

    return run


@pytest.fixture
def healthy(ollama):
    ollama.add("qwen3:8b", can=["completion", "tools", "thinking"])
    ollama.add("nomic-embed-text", can=["embedding"])
    ollama.loaded = [{"name": "qwen3:8b", "size": 600, "size_vram": 600}]
    return ollama


def test_healthy_machine_exits_0_and_nothing_is_written(healthy, examine, workspace):
    code, found = examine(test_command="make check")
    assert code == 0
    assert found["Model"] == "ok: qwen3:8b, 8.2B parameters, calls tools, thinks."
    assert found["Embeddings"] == "ok: nomic-embed-text, 2 dimensions."
    assert found["GPU"] == "ok: Holds the whole model."
    assert found["Tests"] == "ok: make check"
    assert "tokens a second" in found["Speed"]
    assert {"Server", "Index", "Sandbox"} <= found.keys()
    assert not list(workspace.iterdir())


def test_the_language_servers_are_named(healthy, examine, workspace):
    write(workspace, {"node_modules/.bin/pyright-langserver": "#!/bin/sh\n"})
    (workspace / "node_modules/.bin/pyright-langserver").chmod(0o755)
    assert examine(diagnostics=True)[1]["Languages"].startswith("ok: Edits are checked by pyright")


def test_speed_is_measured_with_the_window_that_tasks_use(healthy, examine):
    assert examine()[1]["Window"] == "ok: 8,192 tokens."
    assert {body["options"]["num_ctx"] for body in healthy.asked("/api/chat")} == {8192}


def test_the_profile_is_printed_with_the_source_of_each_value(healthy, workspace, capsys):
    doctor(workspace, {"top_k": 5})
    output = capsys.readouterr().out
    rows = ["window +8,192 +the server", "top_p +0.8 +the Qwen3 family", "top_k +5 +your settings"]
    assert [row for row in [*rows, "call_ids +any +default"] if not re.search(row, output)] == []
    assert "never been run with this family" in output


def test_llama_cpp_is_named_with_its_window(llama, examine):
    llama.fallback = "one two"
    code, found = examine()
    assert (code, found["Window"]) == (0, "ok: 8,192 tokens.")
    assert found["Server"].startswith("ok: llama.cpp")


def test_no_server_exits_2_and_the_rest_is_still_checked(examine):
    code, found = examine()
    assert code == 2
    assert re.match(r"problem: Nothing answers at .*`mini-cursor setup`", found["Server"])
    assert "--test-command" in found["Tests"]


def test_missing_chat_model_exits_2(ollama, examine):
    code, found = examine()
    assert code == 2
    assert re.match(r"problem: .*no model qwen3:8b.*`mini-cursor setup`", found["Model"])


def test_model_that_cannot_load_exits_2(healthy, examine):
    healthy.load_error = "model requires more system memory"
    code, found = examine()
    assert code == 2
    assert re.match(r"problem: .*more system memory.*smaller model", found["Speed"])


def test_shortcomings_are_warnings_with_a_next_step(ollama, examine):
    facts = {"general.parameter_count": 1_700_000_000}
    ollama.add("small", can=["completion"], model_info=facts)
    ollama.loaded = [{"name": "small:latest", "size": 600}]
    code, found = examine(model="small", context_window=2048, sandbox="off")
    assert code == 0
    steps = {"Embeddings": "setup", "Model": "8B", "Window": "Raise", "GPU": "driver", "Sandbox": "auto"}
    for topic, step in steps.items():
        assert re.match(f"warning: .*{step}", found[topic])


def test_model_that_spills_out_of_the_gpu_is_noticed(healthy, examine):
    healthy.loaded[0]["size_vram"] = 450
    assert examine()[1]["GPU"].startswith("warning: Holds only 75%")


def test_cloud_model_is_said_to_leave_the_machine(healthy, examine):
    healthy.add("innocent", remote_host="https://ollama.com:443")
    assert "your code leaves this machine" in examine(model="innocent")[1]["Model"]


def test_compatible_server_needs_no_ollama(model, examine, silent_url):
    model.fallback = "one two"
    code, found = examine(base_url=silent_url, openai_base_url=f"{model.url}/v1", openai_model="qwen3:8b")
    assert code == 0
    assert found["Server"].startswith("ok: OpenAI-compatible")
    assert found["Embeddings"].startswith("warning")
    assert re.match("warning: .*a guess.*context_window", found["Window"])


def test_bad_setting_is_the_one_finding(examine, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_MAX_STEPS", "many")
    code, found = examine()
    assert (code, list(found)) == (2, ["Settings"])
    assert "MINI_CURSOR_MAX_STEPS" in found["Settings"]


def test_untrusted_dotenv_keys_are_named(healthy, examine, workspace):
    write(workspace, {".env": "MINI_CURSOR_SANDBOX=off\n"})
    assert examine()[1]["Settings"].startswith("warning: MINI_CURSOR_SANDBOX in .env")


def test_state_folder_that_cannot_be_written_exits_2(healthy, examine):
    state_dir().write_text("a file")
    code, found = examine()
    state_dir().unlink()
    assert code == 2
    assert "MINI_CURSOR_HOME" in found["Storage"]


def test_index_is_reported_once_built(healthy, examine, workspace):
    from app.services.codebase_indexer import index_codebase

    write(workspace, {"a.py": "def area(w, h):\n    return w * h\n"})
    index_codebase(workspace)
    assert re.match(r"ok: .*1 files, 1 of 1 chunks embedded", examine()[1]["Index"])
