import errno
import pickle
import random
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import gguf
import numpy as np
import pytest

from app.core.config import load_settings
from app.core.errors import SetupError, StorageError
from app.core.paths import cache_dir, config_file
from app.setup import catalog, download
from app.setup.catalog import Model
from tests.setup.mock_hub import HEADS, KEY_HEADS, WIDTH, tiny_granite_files, tiny_weights

pytestmark = pytest.mark.slow
WEIGHTS = "model.safetensors"
SETUP_PROGRAM = """
import pathlib, pickle, sys
sys.path.insert(0, sys.argv[1])
from app.frontends.cli.setup import setup
from app.setup import catalog
catalog.STARTER = pickle.loads(bytes.fromhex(sys.argv[2]))
setup(pathlib.Path.cwd(), {}, starter=True, yes=True)
"""


def leftovers():
    return [path for path in cache_dir().rglob("*") if path.is_file()]


def line_with(process, text):
    return next(line for line in process.stdout if text in line)


@pytest.fixture
def start_setup(starter, workspace):
    """Starts setup in a process of its own."""
    started = []

    def start():
        arguments = [str(Path(__file__).parents[2]), pickle.dumps(starter).hex()]
        command = [sys.executable, "-u", "-c", SETUP_PROGRAM, *arguments]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def stall(hub):
    """The first request for the weights gets half of them, and the rest once this event is set."""
    release, deliver = threading.Event(), hub.deliver

    def half(path, data, write):
        if path.endswith(WEIGHTS):
            hub.deliver = deliver
            write(data[: len(data) // 2])
            data = data[len(data) // 2 :] if release.wait(60) and release.resume else b""
        write(data)

    hub.deliver, release.resume = half, False
    yield release
    release.set()


def test_starter_needs_no_answers_and_leaves_no_copies(ollama, starter, run_setup, workspace):
    output = run_setup(starter=True, yes=True)
    settings = load_settings(workspace)
    assert (settings.model, settings.embed_model) == ("tiny-chat", "tiny-embed")
    assert "for trying Mini Cursor. Real work wants a model of 8B or more" in output
    assert list(ollama.asked("/api/create")[1]["files"]) == ["1_Pooling/config.json", "modules.json"]
    assert not leftovers()


def test_second_run_downloads_nothing(ollama, hub, starter, run_setup):
    run_setup(starter=True, yes=True)
    hub.requests.clear()
    assert "To download" not in run_setup(starter=True)
    assert not hub.requests


def test_converted_model_keeps_its_weights_and_gets_its_own_pre_tokenizer(
    ollama, starter, run_setup, tmp_path
):
    run_setup(starter=True, yes=True)
    (tmp_path / "m.gguf").write_bytes(ollama.blobs[ollama.asked("/api/create")[0]["files"]["model.gguf"]])
    model = gguf.GGUFReader(tmp_path / "m.gguf")
    assert model.fields["tokenizer.ggml.pre"].contents() == "smollm"
    assert model.fields["tokenizer.ggml.tokens"].contents() == ["<|im_end|>", "a", "b"]
    assert model.fields["tokenizer.ggml.token_type"].contents() == [3, 1, 1]
    embedding, query, key, norm = tiny_weights().values()
    size = WIDTH // HEADS
    rows = [
        head * size + at + half for head in range(HEADS) for at in range(size // 2) for half in (0, size // 2)
    ]
    expected = {"token_embd": embedding, "blk.0.attn_q": query[rows], "output_norm": norm}
    expected["blk.0.attn_k"] = key[rows[: KEY_HEADS * size]]
    found = {t.name.removesuffix(".weight"): gguf.dequantize(t.data, t.tensor_type) for t in model.tensors}
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=0.01)


def test_granite_is_converted_so_that_its_tool_calls_reach_ollama(
    ollama, hub, starter, run_setup, tmp_path, monkeypatch
):
    source = replace(hub.publish("tiny/granite", tiny_granite_files()), kind="granite")
    monkeypatch.setattr(catalog, "STARTER", replace(starter, chat=Model("tiny-granite", 300_000, source)))
    run_setup(starter=True, yes=True)
    created = ollama.asked("/api/create")[0]
    assert ".Tools" in created["template"] and ".ToolCalls" in created["template"]
    (tmp_path / "m.gguf").write_bytes(ollama.blobs[created["files"]["model.gguf"]])
    model = gguf.GGUFReader(tmp_path / "m.gguf")
    expected = {
        "general.architecture": "granite",
        "granite.attention.scale": 0.5,
        "granite.embedding_scale": 12,
        "granite.logit_scale": 8,
        "granite.residual_scale": 0.25,
        "tokenizer.ggml.pre": "refact",
        "tokenizer.ggml.tokens": ["a", "b", "<|end_of_role|>", "<|tool_call|>"],
        "tokenizer.ggml.token_type": [1, 1, gguf.TokenType.CONTROL, gguf.TokenType.USER_DEFINED],
        "tokenizer.ggml.merges": ["a b"],
    }
    assert {name: model.fields[name].contents() for name in expected} == expected
    assert sorted(tensor.tensor_type.name for tensor in model.tensors) == ["F32", "Q4_0", "Q4_0", "Q8_0"]


def test_a_disk_that_fills_in_the_conversion_leaves_no_model_and_the_next_run_finishes(
    ollama, hub, starter, run_setup, monkeypatch
):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(gguf.GGUFWriter, "write_tensor_data", full)
        with pytest.raises(StorageError, match=r"No space left on device\. Make room.*setup again"):
            run_setup(starter=True, yes=True)
    assert not ollama.models
    assert "Ready: tiny-chat" in run_setup(starter=True, yes=True)
    assert hub.offsets(WEIGHTS) == [0]


def test_a_download_that_is_cut_off_for_good_says_so_and_keeps_what_came(hub, tmp_path):
    source = hub.publish("a/b", {"f": b"0123456789"})
    hub.files = dict.fromkeys(hub.files, b"01234")
    with pytest.raises(SetupError, match=r"ended early\. Run setup again to go on"):
        download.download(source, tmp_path, lambda *_: None)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("f*")} == {"f.part": b"01234"}


def test_killed_during_the_download_and_the_import_it_finishes(ollama, hub, stall, start_setup, run_setup):
    first = start_setup()
    while not any(path.name == f"{WEIGHTS}.part" and path.stat().st_size for path in leftovers()):
        assert first.poll() is None
        stall.wait(0.01)
    first.kill()
    first.wait()

    second = start_setup()
    ollama.before_create = lambda: second.kill()
    assert second.wait() != 0
    assert not ollama.models
    assert not config_file().exists()

    ollama.before_create = lambda: True
    assert "Ready: tiny-chat" in run_setup(starter=True, yes=True)
    start, resumed = hub.offsets(WEIGHTS)
    assert start == 0 < resumed
    assert not leftovers()


def test_two_setups_at_once_download_once(ollama, hub, stall, start_setup):
    first = start_setup()
    line_with(first, "Downloading tiny/chat")
    second = start_setup()
    line_with(second, "Waiting for another setup")
    stall.resume = True
    stall.set()
    assert (first.wait(), second.wait()) == (0, 0)
    assert hub.offsets(WEIGHTS) == [0]
    assert len(ollama.asked("/api/create")) == 2


def test_dropped_connections_are_resumed_in_the_same_run(hub, tmp_path):
    piece = download.CHUNK_BYTES
    whole = random.Random(1).randbytes(3 * piece)
    source = hub.publish("a/b", {"f": whole})
    hub.deliver = lambda path, data, write: write(data[:piece])
    download.download(source, tmp_path, lambda *_: None)
    assert (tmp_path / "f").read_bytes() == whole
    assert hub.offsets("f") == [0, piece, 2 * piece]


def test_mirror_that_ignores_ranges_starts_the_file_again(hub, tmp_path):
    source = hub.publish("a/b", {"f": b"0123456789"})
    (tmp_path / "f.part").write_bytes(b"0123")
    hub.ranges = False
    download.download(source, tmp_path, lambda *_: None)
    assert (tmp_path / "f").read_bytes() == b"0123456789"


@pytest.mark.parametrize("served", [b"other data", b"far more data than was pinned"])
def test_wrong_bytes_are_deleted(hub, tmp_path, served):
    source = hub.publish("a/b", {"f": b"0123456789"})
    hub.files = dict.fromkeys(hub.files, served)
    with pytest.raises(SetupError, match="wrong checksum"):
        download.download(source, tmp_path / "to", lambda *_: None)
    assert not list((tmp_path / "to").iterdir())


def test_failed_download_is_one_line_and_installs_nothing(ollama, hub, starter, run_setup):
    hub.files.clear()
    with pytest.raises(
        SetupError, match=r"^Could not download .*config\.json: HTTP 404\. Run setup again.*$"
    ):
        run_setup(starter=True, yes=True)
    assert not ollama.models
    assert not config_file().exists()


def test_unreachable_mirror_is_named_without_its_password(hub, tmp_path, monkeypatch, silent_url):
    monkeypatch.setenv("HF_ENDPOINT", silent_url.replace("//", "//me:hunter2@"))
    with pytest.raises(SetupError, match=f"Could not download {silent_url}") as raised:
        download.download(hub.publish("a/b", {"f": b"x"}), tmp_path, lambda *_: None)
    assert "hunter2" not in str(raised.value)


def test_proxy_is_used_for_a_mirror_and_never_for_loopback(
    ollama, hub, starter, run_setup, tmp_path, monkeypatch
):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    # As a proxy, the mock answers everything with 404.
    monkeypatch.setenv("http_proxy", hub.url)
    assert "Ready" in run_setup(starter=True, yes=True)
    source = hub.publish("a/b", {"f": b"x"})
    monkeypatch.setenv("HF_ENDPOINT", "http://mirror.invalid")
    with pytest.raises(SetupError, match="HTTP 404"):
        download.download(source, tmp_path, lambda *_: None)


@pytest.mark.parametrize("variable", download.CERTIFICATE_VARIABLES)
def test_certificate_variables_are_read(hub, tmp_path, monkeypatch, variable):
    for name in download.CERTIFICATE_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv(variable, str(tmp_path / "missing.pem"))
    with pytest.raises(SetupError, match="certificate variables"):
        download.download(hub.publish("a/b", {"f": b"x"}), tmp_path, lambda *_: None)


def test_folder_that_cannot_be_written_is_named(ollama, starter, run_setup):
    cache_dir().write_text("a file where the folder should be")
    with pytest.raises(StorageError, match="Cannot write to"):
        run_setup(starter=True, yes=True)
