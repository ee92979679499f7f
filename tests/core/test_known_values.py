"""Values that we know are hidden in any usual spelling, and ordinary settings spoil no code."""

import base64
import json
from urllib.parse import quote, quote_plus

import pytest

from app.core.exits import FilteredStream, filtered
from app.core.secrets import PLACEHOLDER, hide, placeholder
from app.project import known_secrets
from app.project.known_secrets import learn_secrets
from app.schemas.events import Approval
from tests.support.files import write

VALUE = "Vq8/" + 'zT2+ü"m?~Lw5>x'
PHRASE = "purple otter " + "sings loudly"
TOKEN = "ghp_" + "k4" * 18


@pytest.fixture
def learnt(workspace):
    write(workspace, {".env": f"export MAIL_PASSWORD='{VALUE}' # mail\nWALLET_SECRET=\"{PHRASE}\"\n"})
    learn_secrets(workspace)


@pytest.mark.parametrize(
    "spell",
    [
        str,
        quote,
        quote_plus,
        lambda value: json.dumps(value)[1:-1],
        lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
        lambda value: value.encode().hex(),
        lambda value: value.encode().hex(" ").upper(),
    ],
)
def test_a_known_value_is_hidden_in_each_spelling(learnt, spell):
    assert hide(f"it is ({spell(VALUE)}) now", "a.py") == f"it is ({placeholder(spell(VALUE))}) now"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode, base64.encodebytes])
def test_base64_is_hidden_at_any_alignment_and_across_lines(learnt, encode):
    for lead in range(60):
        encoded = encode(f"{'.' * lead}{VALUE}...".encode()).decode()
        hidden = hide(encoded, "a.py")
        left = PLACEHOLDER.sub("", hidden).strip()
        assert hidden.count("\n") == encoded.count("\n")
        assert len(left) < 80 and "T2" not in base64.b64decode(left[: len(left) // 4 * 4]).decode("latin-1")


@pytest.mark.parametrize(
    "line",
    [
        "DEBUG=true",
        "HOST=localhost",
        "PORT=5432",
        "DB_PASSWORD=postgres",
        "DB_NAME=shop_development",
        "OLLAMA_MODEL=qwen3:8b",
        "IMAGE=python:3.11-slim",
        "AWS_REGION=eu-central-1",
        "SORT_KEY=created_at_desc",
        "TLS_KEY=/etc/ssl/private/site.key",
        "API_KEY=your-api-key-here",
        "SITE_URL=http://localhost:3000/api/v2",
    ],
)
def test_an_ordinary_value_stays_readable_in_code(workspace, line):
    write(workspace, {".env": f"{line}\n"})
    learn_secrets(workspace)
    code = f'connect("{line.partition("=")[2]}")'
    assert hide(code, "a.py") == code


def test_a_weak_password_is_hidden_in_its_line(workspace):
    write(workspace, {".env": "DB_PW=postgres\n"})
    learn_secrets(workspace)
    assert hide("DB_PW=postgres", "a.py") == f"DB_PW={placeholder('postgres')}"


@pytest.mark.parametrize("path", [".env", ".env.local", "api/.env"])
def test_a_new_value_is_known_without_another_walk(workspace, monkeypatch, path):
    write(workspace, {".env": "A=1\n", "api/a.py": ""})
    learn_secrets(workspace)
    monkeypatch.setattr(known_secrets, "scan", None)
    write(workspace, {path: "ANYTHING=" + "r7Kd2Wq9Zx4b\n"})
    learn_secrets(workspace)
    assert PLACEHOLDER.fullmatch(hide("r7Kd2Wq9Zx4b"))


@pytest.mark.parametrize("size", [1, 3, 7, 50])
def test_a_secret_that_is_split_across_streamed_pieces_is_hidden(learnt, size):
    text, shown = f'Use {TOKEN}, 或者{VALUE} or {PHRASE}.\npassword = "hunter{22}"\nThat is all.', []
    stream = FilteredStream(shown.append)
    for start in range(0, len(text), size):
        stream.add(text[start : start + size])
    assert "That is" in "".join(shown)
    stream.end()
    assert "".join(shown) == filtered(text) and len(PLACEHOLDER.findall(filtered(text))) == 4


def test_an_exit_leaves_a_label_that_the_files_reader_has_shown():
    assert filtered('2| "password": "Iphasiwedi",') == '2| "password": "Iphasiwedi",'
    assert PLACEHOLDER.search(filtered("postgres://me:plainword@db"))


def test_a_command_cannot_hide_from_its_approval_as_a_password(workspace):
    write(workspace, {".env": "A_TOKEN='touch one.txt two.txt'\n"})
    learn_secrets(workspace)
    question = Approval(id="1", kind="command", summary="Run: touch one.txt two.txt")
    assert filtered(question) == question and filtered(question.model_dump()) == question.model_dump()
