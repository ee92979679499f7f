"""The filter finds secrets by their content, and leaves code alone."""

import json

import pytest

from app.core.secrets import PLACEHOLDER, hide, secrets_in
from app.project.ignore import is_secret

BODY = ["Qk9ndXM" * 9 + "1", "bm90YUtleQ" * 6 + "abcd", "c2hvcnQ="]
KEY = "\n".join(["-----BEGIN OPENSSH PRIVATE KEY-----", *BODY, "-----END OPENSSH PRIVATE KEY-----", ""])


@pytest.mark.parametrize(
    ("path", "line", "secret"),
    [
        ("a.py", 'DB_PASSWORD = "{}"', "hunter2"),
        ("a.py", "connect(user='me', password='{}')", "correcthorse"),
        ("a.py", 'api_key: str = "{}"', "k3y9f8e7d6c5"),
        ("a.py", 'os.environ["AUTH_TOKEN"] = "{}"', "t0k3n9f8e7d6"),
        ("a.py", "SECRET_KEY = '{}'", "django-insecure-8#k(2x!q&z=+a"),
        ("a.py", 'PASSWORD = "{}"', "$uperS3cret!"),
        ("a.py", 'password = "{}"', "mysecretpassword"),
        ("a.py", 'os.environ.get("DB_PASSWORD", "{}")', "Xk29fjq8Lm"),
        ("a.py", 'connect("host=db password={} port=1")', "Xk29fjq8Lm"),
        ("a.py", 'API_KEY_PROD = "{}"', "k3y9f8e7d6c5"),
        ("a.py", 'assert login(password="{0}") == "{0}"', "hunter22"),
        ("a.js", 'process.env.DB_PASSWORD || "{}"', "Xk29fjq8Lm"),
        ("a.js", "{{user: 'me', pass: '{}'}}", "hunter2"),
        ("a.xml", "<password>{}</password>", "correcthorse"),
        ("a.yaml", "- name: DB_PASSWORD\n  value: {}", "correcthorse"),
        ("", "deploy_key:3:{}", BODY[0]),
        ("a.go", 'clientSecret := "{}"', "9f8e7d6c5b4a"),
        ("a.rb", ":password => '{}'", "hunter2"),
        ("a.js", "const github = '{}';", "ghp_" + "a1" * 18),
        ("a.js", "fetch(url, {{headers: {{Authorization: 'Bearer {}'}}}})", "abc123def456ghi"),
        ("a.json", '{{"apiKey": "{}"}}', "k3y9f8e7d6c5"),
        ("a.json", '{{"args": ["--api-key", "{}"]}}', "k3y9f8e7d6c5"),
        ("a.yaml", "  password: {}  # the database's", "correcthorse"),
        ("a.yaml", "  - POSTGRES_PASSWORD={}", "correcthorse"),
        ("a.ini", "aws_secret_access_key = {}", "wJalr/K7MDENG+bPxRfiCY"),
        ("a.sh", "export MYSQL_PWD={} && make", "hunter2"),
        ("a.md", "Use postgres://me:{}@db/shop", "p@ss"),
        ("", "./conf/app.cfg:3:PGPASSWORD={}", "hunter2"),
        ("", "İstanbul: {}", "AKIA" + "A1" * 8),
    ],
)
def test_a_secret_is_replaced_where_it_stands(path, line, secret):
    text = f"first\r\n{line.format(secret)}\r\nlast"
    hidden = hide(text, path)
    assert PLACEHOLDER.sub(lambda _: secret, hidden) == text and secret not in hidden
    assert hide(hidden, path) == hidden


@pytest.mark.parametrize(
    ("path", "line"),
    [
        ("a.py", "token = lexer.next1()"),
        ("a.py", "password = entered"),
        ("a.py", "password: Optional"),
        ("a.py", 'token = "NEWLINE"'),
        ("a.py", 'sort_key = "created_at"'),
        ("a.py", 'PASSWORD = os.environ["DB_PASSWORD"]'),
        ("a.py", 'field = {"password": "new_password"}'),
        ("a.py", 'url = f"postgres://{user}:{word}@db"'),
        ("a.py", "HEADER = '-----BEGIN PRIVATE KEY-----'\nname = read(HEADER)"),
        ("a.py", 'CACHE_KEY = "user_profile_v2"'),
        ("a.py", 'STATE_PASS = "success"'),
        ("a.py", 'fields = ["password", "password2", "first_name"]'),
        ("a.js", '"&password="+encodeURIComponent(p)+"&x=1"'),
        ("", "    self.password = hashed"),
        ("", "commit " + "0123456789abcdef" * 4),
        ("a.yaml", "password: ${DB_PASSWORD}"),
        ("a.yaml", "token: ${{ secrets.TOKEN }}"),
        ("a.yaml", "password: /run/secrets/db"),
        ("a.md", "http://localhost:8000/users/@me and task-runner-settings-1234"),
        ("", "    connect(password=entered, port=1)"),
    ],
)
def test_code_and_references_stay(path, line):
    assert hide(line, path) == line


@pytest.mark.parametrize("text", [KEY, json.dumps({"private_key": KEY}), KEY.replace("\n", "\r\n  ")])
def test_each_line_of_a_private_key_goes(text):
    assert secrets_in(text) == BODY
    assert hide(text).count("\n") == text.count("\n")


def test_two_secrets_have_two_placeholders_and_one_has_the_same_everywhere():
    one, other, again = (hide(f'password = "{word}"') for word in ("hunter2", "hunter3", "hunter2"))
    assert one == again != other


def test_files_of_secrets_are_known_by_name():
    secret = ["secrets/db_password.txt", "secrets/db", "token.json", "web/.dev.vars", "github_token.txt"]
    plain = ["secrets/aws.py", "secrets/README.md", "tokens.json", "token.py", ".dev.vars.example"]
    assert [path for path in secret + plain if is_secret(path)] == secret
