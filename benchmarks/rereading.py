"""How many tokens a server reads through real chat templates, for a fix with a retry and a follow-up.

python -m benchmarks.rereading LLAMA_SERVER MODEL.gguf TEMPLATES

TEMPLATES is `models/templates` of llama.cpp's source. The model is scripted: the server only renders each
request, and counts its tokens with the GGUF file's vocabulary.
"""

import argparse
import json
import os
import re
import shutil
import socket
import subprocess
import tempfile
import textwrap
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from os.path import commonprefix
from pathlib import Path
from typing import Any

import httpx

from app.graph.agent import graph
from app.schemas.transcript import Entry
from tests.support import script
from tests.support.llama_server import LlamaServer
from tests.support.model_server import Reply
from tests.support.stages import stage_of

Json = dict[str, Any]
Tokens = list[str]


@dataclass(frozen=True)
class Family:
    name: str
    template: str
    needs_checkpoint: bool = False
    """The model has recurrent or sliding layers, so the server can only go back to a checkpoint."""
    thinks: bool = True


FAMILIES = (
    Family("Qwen3", "Qwen-Qwen3-0.6B.jinja"),
    Family("Qwen3.5", "Qwen3.5-4B.jinja", needs_checkpoint=True),
    Family("Qwen3.6", "Qwen3.6.jinja", needs_checkpoint=True),
    Family("Qwen3-Coder", "Qwen3-Coder.jinja", thinks=False),
    Family("Gemma-4", "google-gemma-4-31B-it.jinja", needs_checkpoint=True),
    Family("Gemma-4-interleaved", "google-gemma-4-31B-it-interleaved.jinja", needs_checkpoint=True),
    Family("gpt-oss", "openai-gpt-oss-120b.jinja", needs_checkpoint=True),
    Family("GLM-4.6", "GLM-4.6.jinja"),
    Family("GLM-4.7-Flash", "GLM-4.7-Flash.jinja"),
    Family("Devstral", "unsloth-mistral-Devstral-Small-2507.jinja", thinks=False),
)
CHECKPOINTS_BEFORE_END = (4, 4 + 512)
"""Where llama.cpp makes them, besides at the start of the last user message."""
_MARK = re.compile(r"(<\|[^<>]*>|<[^<>]*\|>|</?(?:think|tool_\w+|arg_\w+)>|\[/?[A-Z_]+\])")
"""One token in the family's own vocabulary."""
_START_SECONDS = 300

TASKS = (
    "Fix the placeholder of a shortened text in wrapping.py: it should be ' ...' by default",
    "Now make the default width 72",
)
INSTRUCTIONS = "".join(f"- Rule {number}: keep each public function documented.\n" for number in range(30))
TEST = """from wrapping import shorten


def test_a_long_text_is_cut_after_a_word():
    assert shorten("one two three four five", 14).startswith("one two ")
"""
THINKING = (
    "I should look at what the code does now, and at what the task asks for, before the next step. " * 6
)


def replies() -> Iterator[Reply]:
    """The first edit breaks the test, so there is a retry."""
    yield Reply(json.dumps(script.route("debugging")))
    yield script.call("read_file", path="wrapping.py", start_line=100, end_line=260)
    yield script.call("propose_plan", **script.plan("wrapping.py"))
    yield script.replace("wrapping.py", "placeholder=' [...]'", "placeholder='...'")
    yield Reply("The placeholder is changed.")
    yield script.replace("wrapping.py", "placeholder='...'", "placeholder=' ...'")
    yield Reply("The placeholder now starts with a space.")
    yield Reply(json.dumps(script.ACCEPT))
    yield Reply(json.dumps(script.route("editing")))
    yield script.call("propose_plan", **script.plan("wrapping.py"))
    yield script.replace("wrapping.py", "        width=70,", "        width=72,")
    yield Reply("The width is changed.")
    yield Reply(json.dumps(script.ACCEPT))


class ThinkingModel(LlamaServer):
    """Thinks whenever the request lets it."""

    def __init__(self, family: Family, template: Path) -> None:
        super().__init__()
        self.path, self.template, self.window = f"{family.name}.gguf", template.read_text(), 32768
        self._family, self._replies = family, replies()
        self.given: list[Reply] = []

    def next_reply(self, request: Json) -> Reply:
        is_switched_on = request["chat_template_kwargs"].get("enable_thinking", True)
        thinks = self._family.thinks and is_switched_on and request.get("reasoning_budget_tokens") != 0
        self.requests.append(request)
        self.given.append(replace(next(self._replies), thinking=THINKING.strip() if thinks else ""))
        return self.given[-1]


class Renderer:
    """llama.cpp's server, with one template."""

    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._pieces: dict[str, Tokens] = {}

    def prompt(self, request: Json) -> str:
        text: str = self._post("/apply-template", request)["prompt"]
        return text

    def written(self, request: Json, reply: Reply) -> str:
        """The reply as the model writes it, which is mostly how the template shows the newest reply."""
        calls = [
            {"id": "123456789", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
            for name, args in reply.calls
        ]
        message = {"role": "assistant", "content": reply.content, "reasoning_content": reply.thinking}
        messages = [*request["messages"], message | ({"tool_calls": calls} if calls else {})]
        whole = self.prompt(request | {"messages": messages, "add_generation_prompt": False})
        text = whole[shared(self.prompt(request), whole) :]
        if calls:  # Gemma stops at its call, where one template closes the turn until there is a result.
            text = text.removesuffix("<turn|>\n")
        # gpt-oss names the channel of a call first, and its template names it last.
        text = text.replace("<|start|>assistant to=", "<|start|>assistant<|channel|>commentary to=")
        return text if reply.thinking in text else reply.thinking + text

    def tokens(self, text: str) -> Tokens:
        return [token for piece in _MARK.split(text) for token in self._tokens_of(piece)]

    def _tokens_of(self, piece: str) -> Tokens:
        if _MARK.fullmatch(piece):
            return [piece]
        if piece not in self._pieces:
            self._pieces[piece] = list(map(str, self._post("/tokenize", {"content": piece})["tokens"]))
        return self._pieces[piece]

    def _post(self, path: str, body: Json) -> Any:
        return self._client.post(path, json=body).raise_for_status().json()


class Cache:
    """Holds the last prompt and its reply."""

    def __init__(self, *, needs_checkpoint: bool) -> None:
        self._needs_checkpoint = needs_checkpoint
        self._tokens: Tokens = []
        self._checkpoints = {0}

    def read(self, prompt: Tokens, reply: Tokens, last_user_start: int) -> int:
        """How many of the prompt's tokens the server has to read."""
        kept = shared(self._tokens, prompt)
        self._checkpoints = {place for place in self._checkpoints if place <= kept}
        if self._needs_checkpoint and kept < len(self._tokens):
            kept = max(self._checkpoints)
        places = [last_user_start, *(len(prompt) - before for before in CHECKPOINTS_BEFORE_END)]
        self._checkpoints |= {max(place, kept) for place in places}
        self._tokens = prompt + reply
        return len(prompt) - kept


def shared(one: Sequence[Any], other: Sequence[Any]) -> int:
    return len(commonprefix([one, other]))  # noqa: RUF071 (text and tokens, not paths)


@contextmanager
def rendering(program: Path, gguf: Path, template: Path) -> Iterator[Renderer]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [str(program), "-m", str(gguf), "--chat-template-file", str(template), "--port", str(port)]
    command += ["--host", "127.0.0.1", "-c", "256", "--no-warmup", "--no-repack", "--no-prefill-assistant"]
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        try:
            _wait_for(server, client)
            yield Renderer(client)
        finally:
            server.terminate()


def _wait_for(server: subprocess.Popen[bytes], client: httpx.Client) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if client.get("/health").is_success:
                return
        time.sleep(0.2)
    raise SystemExit(f"The server did not start: {server.args!r}")


def converse(model: ThinkingModel) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        project = Path(scratch, "project")
        project.mkdir()
        shutil.copy(textwrap.__file__, project / "wrapping.py")
        (project / "test_wrapping.py").write_text(TEST)
        (project / "AGENTS.md").write_text(INSTRUCTIONS)
        os.environ.update(OPENAI_BASE_URL=f"{model.url}/v1", OPENAI_MODEL=model.path)
        os.environ.update(MINI_CURSOR_HOME=f"{scratch}/home", MINI_CURSOR_EMBED_SECONDS="0")
        saved: list[list[Entry]] = [[]]
        context = {"approve": lambda question: "yes", "workspace": project, "save_transcript": saved.append}
        for task in TASKS:
            result = graph.invoke({"messages": task}, context=context | {"transcript": saved[-1]})
            if result["status"] not in ("passed", "unchecked"):
                raise SystemExit(f"The script does not fit the run: {result['messages'][-1].text}")


@dataclass(frozen=True)
class Billed:
    stage: str
    size: int
    read: int
    again: int
    """How many of those stand before the end of the model's last reply."""


def bill(model: ThinkingModel, renderer: Renderer, cache: Cache) -> Iterator[Billed]:
    for request, reply in zip(model.requests, model.given, strict=True):
        text = renderer.prompt(request)
        last = {each["role"]: (each["content"] or "").strip() for each in request["messages"]}
        before_user = renderer.tokens(text.rpartition(last["user"])[0])
        after_reply = renderer.tokens(
            text.rpartition(last["assistant"])[2] if last.get("assistant") else text
        )
        prompt = renderer.tokens(text)
        read = cache.read(prompt, renderer.tokens(renderer.written(request, reply)), len(before_user))
        yield Billed(stage_of(request), len(prompt), read, max(read - len(after_reply), 0))


def row(family: Family, calls: Sequence[Billed]) -> str:
    follow_up = max(index for index, call in enumerate(calls) if call.stage == "route")
    read, longest = sum(call.read for call in calls), max(call.size for call in calls)
    fix = sum(call.read for call in calls[:follow_up]) / max(call.size for call in calls[:follow_up])
    ratios = (fix, read / longest, calls[follow_up].again / longest)
    return f"| {family.name} | {read:,} | {longest:,} | {' | '.join(f'{each:.2f}' for each in ratios)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("server", "gguf", "templates"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--only", nargs="+", choices=[family.name for family in FAMILIES], metavar="FAMILY")
    parser.add_argument("--calls", action="store_true", help="show each request too")
    options = parser.parse_args()
    print("| Template | Read | Longest | The fix | With the follow-up | Of that, the fix read again |")
    print("|---|---|---|---|---|---|")
    for family in (each for each in FAMILIES if not options.only or each.name in options.only):
        template = options.templates / family.template
        if not template.exists():
            print(f"| {family.name} | {family.template} is missing |")
            continue
        model = ThinkingModel(family, template)
        converse(model)
        model.close()
        with rendering(options.server, options.gguf, template) as renderer:
            calls = list(bill(model, renderer, Cache(needs_checkpoint=family.needs_checkpoint)))
        print(row(family, calls), flush=True)
        if options.calls:
            print(", ".join(f"{call.stage} {call.read} of {call.size}" for call in calls))


if __name__ == "__main__":
    main()
