"""Passwords are hidden in the forms that settings and commands give them, and what only looks so is shown."""

import json

import pytest

from app.core.secrets import PLACEHOLDER, hide, secrets_in
from app.project.ignore import is_secret
from app.tools import read_file
from tests.support.files import write
from tests.support.script import ACCEPT, DONE, call, plan, replace, run, shell

WORD = "plum" + "orchard"
MIXED = "q7Lm" + "2xVt9Rk4"
PHRASE = "purple otter " + "rides again"
SYMBOLS = "p@s;s" + "(w&rd9"
ANY = (WORD, MIXED)

FORMS = [
    ("a.py", 'PASSPHRASE = "{}"', (PHRASE, "My dog's " + "got fleas", "this is my " + "secret passphrase")),
    ("a.py", 'DB_PASSWORD = (\n    "{}"\n)', (*ANY, PHRASE)),
    ("a.js", "session({{secret: '{}'}})", (MIXED, PHRASE)),
    ("a.php", "define('DB_PASSWORD', '{}');", (*ANY, PHRASE)),
    ("a.json", '{{\n  "password":\n    "{}"\n}}', (*ANY, PHRASE)),
    ("a.json", '{{"host": "db", "user": "Admin", "password": "{}"}}', ("Sun" + "shine", PHRASE.title())),
    ("a.json", '{{"auths": {{"registry": {{"auth": "{}"}}}}}}', (MIXED * 2,)),
    ("a.yaml", "db:\n  passphrase: {}\n  port: 1", (*ANY, PHRASE, SYMBOLS)),
    ("a.yaml", "db:\n  password:\n    {}\n  port: 1", (*ANY, PHRASE)),
    ("a.yaml", "db:\n  password: |\n    {}\n  port: 1", (*ANY, PHRASE, SYMBOLS)),
    ("a.yaml", "api_key: >-\n  {}\nport: 1", (MIXED,)),
    ("a.yaml", "db: {{user: me, password: {}}}", (MIXED,)),
    ("a.yaml", "env:\n  - name: DB_PASSWORD\n    value: {}", (*ANY, PHRASE)),
    ("a.yaml", 'env:\n  - name: DB_PASSWORD\n    value: "{}"', (*ANY, PHRASE)),
    ("a.yaml", "args:\n  - --password\n  - {}", ANY),
    ("a.yaml", "environment:\n  - JWT_SECRET={}", (*ANY, PHRASE)),
    ("a.txt", "Password:\n{}", ANY),
    ("a.txt", "Log in, the password is {} and then deploy", (MIXED,)),
    ("Dockerfile", "ENV X_PASSWORD {}", (*ANY, PHRASE)),
    ("Dockerfile", 'ENV X_PASSWORD "{}"', (*ANY, PHRASE)),
    ("Dockerfile", "ENV API_TOKEN {}", (MIXED,)),
    ("a.sql", "CREATE ROLE app WITH LOGIN PASSWORD '{}';", (*ANY, PHRASE, SYMBOLS)),
    ("a.sql", "alter user app with password '{}';", ANY),
    ("a.sql", "CREATE USER 'a'@'%' IDENTIFIED WITH caching_sha2_password BY '{}';", ANY),
    ("a.py", "run(\"CREATE USER a IDENTIFIED BY '{}'\")", ANY),
    ("my.cnf", "[client]\nuser = app\npassword = {}", (*ANY, SYMBOLS, PHRASE)),
    ("my.cnf", "[client]\n  password\t= {}  # local", ANY),
    ("my.cnf", "[client]\npassword={}", (*ANY, SYMBOLS)),
    ("a.properties", "exchange.password={}", ("Sun" + "shine", "to be or " + "not to be")),
    ("a.properties", "spring.datasource.password = {}", ANY),
    ("redis.conf", "requirepass {}", ANY),
    ("a.txt", "machine db login me password {}", ANY),
    ("a.xml", '<add key="DbPassword" value="{}"/>', (*ANY, PHRASE)),
    ("a.xml", '<property name="connection.password">{}</property>', ANY),
    ("a.xml", "<password>\n  {}\n</password>", (*ANY, PHRASE)),
    ("a.xml", "<password><![CDATA[{}]]></password>", (SYMBOLS,)),
    ("a.xml", "<name>db.password</name>\n<value>{}</value>", ANY),
    ("a.cs", '"AccountName=shop;AccountKey={};EndpointSuffix=example"', (MIXED * 7 + "+/==",)),
    ("a.cs", '"Server=db;User Id=sa;Password={};"', (*ANY, PHRASE)),
    ("a.sh", "mysql -u root -p{} shop", ANY),
    ("a.sh", "mysqldump --host db \\\n  -p'{}' shop", (*ANY, PHRASE)),
    ("a.py", 'run(["mysql", "-uroot", "-p{}"])', ANY),
    ("a.sh", "sshpass -p {} ssh db", ANY),
    ("a.sh", "docker login -u me -p {} registry", ANY),
    ("a.sh", "redis-cli -h db -a {} ping", ANY),
    ("a.sh", "curl -u me:{} localhost", ANY),
    ("a.sh", "curl localhost \\\n  --user 'me:{}'", (*ANY, PHRASE)),
    ("a.sh", "deploy --password {} --fast", ANY),
    ("a.sh", 'deploy --db-password "{}"', (*ANY, PHRASE)),
    ("a.sh", "deploy --token {}", (MIXED,)),
    ("a.sh", "keytool -list -storepass {}", ANY),
    ("a.py", 'run(["deploy", "--password", "{}"])', ANY),
    ("a.sh", "PGPASSWORD={} npm run migrate", ANY),
    ("a.sh", 'curl -H "X-Api-Key: {}" localhost', (MIXED,)),
    ("a.http", "Authorization: Token {}", (MIXED * 2,)),
    ("a.http", "Cookie: theme=dark; sessionid={}", (MIXED * 2,)),
    ("locales/de.json", '"apiKey": "{0}",\n"password": "{0}"', (MIXED,)),
]
READABLE = [
    "mkdir -p build/output && cp -pr a b && find /var/lib/mysql -print0",
    "server -port 8080 -pidfile run.pid; gcc -pthread -pedantic a.c",
    "mysql -u root -p shop",
    'mysql -u root -p"$DB_PASSWORD" -p$OTHER shop',
    "docker run -u 1000:1000 --name mysql -p3306:3306 -p 80:80 image",
    "docker run --user www-data:www-data -u $(id -u):$(id -g) image",
    "curl -u me:$TOKEN -u me:${TOKEN} -u name:password localhost",
    'deploy --password $VAR --password "$(cat file)" --password <password> --password-stdin registry',
    "  --password PASSWORD  The --password option sets it",
    "pg_dump --no-password inventory",
    "ENV DB_PASSWORD $DB_PASSWORD\nENV PASSWORD_FILE /run/secrets/db",
    "CREATE USER a PASSWORD '%s'; CREATE USER b IDENTIFIED BY '${pw}';",
    "A row is identified by 'primary key'.",
    "DB_PASSWORD=\nDB_HOST=localhost\nMAIL_PASSWORD=\nS3_BUCKET=",
    '<a href="#S3_SECRET_KEY">S3_SECRET_KEY</a>',
    "\n".join(["-----BEGIN PGP SIGNATURE-----", "", MIXED * 5 + "abcd", "-----END PGP SIGNATURE-----"]),
    "password:\n  description: Protects the account\nusername:",
    "password:\nusername:",
    "password: |\n  ${{ secrets.DB }}\nname: database",
    "def check(password):\n    if not password:\n        return\n    password = entered",
    "class Login:\n    password: SecretStr\n    token: Optional[str] = None",
    "    password: The password to use for the connection.",
    "  password: form.value\n  password: await ask()\n  password: string | null",
    'print("password:", entered, "was wrong"); input("Password: ").strip("spaces")',
    'type = masked ? "password" : "search"',
    'errors = {"password": "must be at least 8 characters"}',
    'INVALID_PASSWORD = "That did not work"',
    '"password": "Kennwort"',
    '"password": "Mot de passe",\n"newPassword": "Nueva contraseña"',
    "password: Пароль",
    '"password": "パスワードを入力"',
    "login.password=Contrase\\u00f1a\nlogin.new.password=Nouveau mot de passe",
    '<string name="password">Wachtwoord</string>',
    '"title": "Ngena ngemvume",\n"user": "Igama lakho",\n"password": "Iphasiwedi",\n"cancel": "Khansela"',
    "\n".join(["-----BEGIN CERTIFICATE-----", MIXED * 5 + "abcd", "-----END CERTIFICATE-----"]),
]
VIEWS = {
    "plain": lambda number, line: f"{line}\n",
    "crlf": lambda number, line: f"{line}\r\n",
    "numbered": lambda number, line: f"{number}| {line}\n",
    "cat -n": lambda number, line: f"{number:6}\t{line}\n",
    "grep": lambda number, line: f"conf/app:{number}:{line}\n",
    "diff": lambda number, line: f"+{line}\n",
}


def views(text):
    lines = list(enumerate(text.split("\n"), 9))
    return ["".join(view(number, line) for number, line in lines) for view in VIEWS.values()]


@pytest.mark.parametrize(("path", "form", "secrets"), FORMS, ids=[form for _, form, _ in FORMS])
def test_a_password_is_hidden_in_its_file_and_in_any_listing_of_it(path, form, secrets):
    for secret in secrets:
        text = form.format(secret)
        for shown, name in [(text, path), *((view, "") for view in views(text))]:
            hidden = hide(shown, name)
            assert PLACEHOLDER.sub("?", hidden) == shown.replace(secret, "?")
            assert hide(hidden, name) == hidden


@pytest.mark.parametrize("text", READABLE)
def test_what_only_looks_like_a_password_is_shown(text):
    for view in views(text):
        assert secrets_in(view) == [], view


def test_each_line_of_a_yaml_block_is_hidden_up_to_its_end():
    text = f"db:\n  password: |\n    {WORD}\n\n    {PHRASE}\n  host: database\n"
    assert [secrets_in(view) for view in views(text)] == [[WORD, PHRASE]] * len(VIEWS)


def test_a_locale_file_is_shown_in_a_language_that_no_rule_knows():
    entry = '"password": "Iphasiwedi"'
    assert secrets_in(entry, "locales/zu.json") == secrets_in(f"locales/zu.json:3: {entry}") == []
    assert secrets_in(entry, "config/db.json") == ["Iphasiwedi"]


def test_design_tokens_and_screen_texts_are_not_taken_for_files_of_secrets():
    secret = ["token.json", "gmail-token.json", "db-password.json", "i18n/credentials.json", "i18n/de/.env"]
    secret += ["theme/npm-token.txt", "secrets/color-token.json", "locales/api-key.json"]
    plain = ["theme/spacing-token.json", "theme/button-token.json", "src/color-token.json"]
    plain += ["i18n/change-password.json", "locales/de/password.json", "locales/pt-BR/credentials.json"]
    assert [path for path in secret + plain if is_secret(path)] == secret


def test_a_credential_among_design_tokens_is_hidden(workspace):
    write(workspace, {"theme/token.json": json.dumps({"gap": "4px", "access_token": MIXED})})
    shown = read_file.invoke({"path": "theme/token.json"})
    assert "4px" in shown and MIXED not in shown


def requests_after(workspace, model, *looks):
    write(workspace, {"a.py": "x = 1\n"})
    model.replies(plan("a.py"), *looks, replace("a.py", "1", "2"))
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    run("Set x to 2")
    return str(model.requests)


def test_no_form_of_a_password_reaches_the_model(workspace, model):
    forms = [form for _, form, secrets in FORMS if WORD in secrets]
    lines = [form.format(f"{WORD}{'z' * number}") for number, form in enumerate(forms)]
    write(workspace, {"notes.txt": "\n".join([*lines, f"passphrase: {PHRASE}", "the last line"])})
    sent = requests_after(workspace, model, call("read_file", path="notes.txt"), shell("cat -n notes.txt"))
    assert "the last line" in sent and WORD not in sent and PHRASE not in sent


def test_the_model_reads_design_tokens_and_translations(workspace, model):
    files = {
        "theme/spacing-token.json": '{"gap": "4px"}',
        "i18n/change-password.json": '{"title": "Neues Kennwort"}',
        "locales/de.json": '{"password": "Kennwort"}',
    }
    write(workspace, files)
    sent = requests_after(workspace, model, *(call("read_file", path=path) for path in files))
    assert [text for text in files.values() if text not in sent] == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "piece",
    [
        *(
            "A:",
            " ",
            "a",
            "sk-",
            "eyJaaaaaaaa-",
            "://a:",
            "password",
            "password=",
            'password="',
            "password: ",
        ),
        *("password: |\n ", "password:\n", "password>", " -pabcd", " -u a:", " --password ", "token ", "1-"),
        "-----BEGIN PRIVATE KEY-----",
    ],
)
def test_a_password_is_found_after_long_odd_text(piece):
    text = "password: " + piece * (80_000 // len(piece)) + "\npassword=" + MIXED * 2
    assert not hide(text).endswith(MIXED)


@pytest.mark.parametrize("way", ["grep", "pin", "search", "instructions", "typed", "diff", "failing test"])
def test_a_passphrase_reaches_the_model_by_no_way(workspace, model, way):
    setting = f"database:\n  passphrase: {PHRASE}\n"
    files, task, looks = {"deploy.yaml": setting}, "Set x to 2", []
    if way == "grep":
        looks = [call("grep", pattern="passphrase")]
    elif way in ("pin", "search"):
        task += " as @deploy.yaml has it" if way == "pin" else " for the database passphrase to deploy"
    elif way == "instructions":
        files = {"AGENTS.md": setting}
    elif way == "typed":
        files, task = {}, f"{task}\n{setting}"
    elif way == "diff":
        looks = [shell("echo '  port: 1' | tee -a deploy.yaml")]
    else:
        files["test_a.py"] = "import a\n\n\ndef test_a():\n    assert a.x == 1, open('deploy.yaml').read()\n"
    write(workspace, files | {"a.py": "x = 1\n"})
    model.replies(plan("a.py"), *looks, replace("a.py", "1", "2"))
    model.fallback = lambda request: ACCEPT if request.get("format") else DONE
    sent = str([run(task).events, model.requests])
    assert "passphrase: hidden_secret" in sent and PHRASE not in sent
