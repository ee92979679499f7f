import subprocess

import pytest

from app.core.errors import SetupError, ToolError
from tests.support.files import write
from tests.support.project import judge


@pytest.fixture
def project(workspace):
    write(workspace, {"a.py": "x = 1\n", "src/b.py": "y = 2\n", ".env": "KEY=1\n", "conf/site.pem": "key"})
    write(workspace.parent, {"x": "outside"})
    (workspace / "way_out").symlink_to(workspace.parent / "x")
    (workspace / "notes.txt").symlink_to(workspace / ".env")
    return workspace


def git(folder, *arguments):
    identity = ("-c", "user.name=T", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false")
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(project):
    git(project, "init")
    git(project, "add", "a.py", "src")
    git(project, "commit", "-m", "First")
    return project


READ_ONLY = r"""
ls -la
ls | wc -l
cat a.py src/b.py 2>/dev/null
cat "a.py" 2>&1 | head -n 5
wc -l *.py src/*.py
wc -l < a.py
grep -n "^x = 1$" a.py
grep -rn y src
grep -rn x --include=*.py .
grep .env a.py
sed -n '1,20p' a.py
find . -name '*.py' -not -path './src/*' | sort
cd src && ls
echo 'rm -rf $(x)' # rm -rf .
"""
ASKS = r"""
cat .env
cat ../x
cat /etc/hostname
cat way_out
cat notes.txt
cat .e''nv
cat .e\nv
cat .en?
cat *.txt
cat {a.py,.env}
cat ~/x
cat $HOME/x
cat "$PWD/../x"
cat $'\x2eenv'
cat < .env
cat -- .env
head -n1 conf/site.pem
cd conf && cat *
cd .. && cat x
cd && cat x
ls ..
find .. -name x
find -L . -name x
find . -fprint out
grep -r KEY
grep -rn KEY .
grep -R y src
grep -e KEY .env
grep -f .env a.py
grep --file=.env a.py
rg --pre ./script y src
diff conf src
sort -o out a.py
sort -ro out a.py
sort --compress-program=x a.py
uniq a.py out
sed -i s/x/y/ a.py
sed -n 'w out' a.py
tail -f a.py
wc --files0-from=a.py
ls >> out
ls &> out
ls >& out
ls >/dev/null ..
ls; touch m
ls `touch m`
cat <(touch m)
PATH=. ls
PATH=.; ls
./ls
ls() { touch m; }; ls
echo a.py | xargs cat
ls "unclosed
env
python -c 'print(1)'
grep -rn "rm -rf" . > found
git add -A && git commit -m "rm -rf is gone"
git checkout -b topic
git restore --staged a.py
git clean -n
git push origin main
timeout 5 pytest -k kill
command -v rm
[ -f a.py ] && touch m
"""
DESTRUCTIVE = r"""
rm a.py
/bin/rm -rf src
\rm -rf src
r''m -rf src
ls && (cd src; rm b.py)
echo $(rm a.py)
for f in *.py; do rm "$f"; done
find . -delete
find . -name '*.py' -exec rm {} \;
find . -exec sh -c 'rm "$1"' _ {} +
ls | xargs -n 1 rm
ls | xargs -I{} rm {}
env -u A B=1 rm a.py
env -S 'rm a.py'
nohup nice -n 5 timeout -s KILL 5 rm a.py
bash -lc "sh -c 'git reset --hard'"
eval 'rm a.py'
uv run rm a.py
sudo ls
$TOOL a.py
cat script | sh
rm a.py "unclosed
git restore .
git restore --staged --worktree a.py
git -C . checkout -- a.py
git checkout .
git checkout a.py
git clean -fdx
git stash drop
git push --force-with-lease
git push origin +main
git branch -D topic
git -c alias.x='!ls' x
dd if=a.py of=b.py
echo hi > ../x
echo hi >> ~/.bashrc
mv a.py /dev/null
sed -i s/a/b/ ../x
python -c "import shutil; shutil.rmtree('src')"
sqlite3 app.db 'DROP TABLE users'
"""


def kinds(commands, root):
    return {command: judge(command, root).kind for command in commands.strip().splitlines()}


def test_commands_that_only_read_the_workspace_run(project):
    assert kinds(READ_ONLY, project) == dict.fromkeys(READ_ONLY.strip().splitlines(), "read_only")


def test_writes_secrets_and_reads_elsewhere_ask(project):
    assert kinds(ASKS, project) == dict.fromkeys(ASKS.strip().splitlines(), "ask")


def test_destructive_commands_are_found_through_wrappers_whatever_is_allowed(project, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_ALLOW_COMMANDS", "*")
    assert kinds(DESTRUCTIVE, project) == dict.fromkeys(DESTRUCTIVE.strip().splitlines(), "destructive")


@pytest.mark.parametrize(
    "command", ["ls\n\\rm a.py", "r\\\nm a.py", "echo `echo \\`rm a.py\\``", "ls\rx\nrm a.py"]
)
def test_text_that_the_grammar_misreads_is_still_judged_as_the_shell_would_run_it(project, command):
    assert judge(command, project).kind == "destructive"


def test_allowed_programs_do_not_carry_anything_else(project, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_ALLOW_COMMANDS", "ls,wc,npm test,env")
    expected = {
        "ls > out": "ask",
        "ls && touch m": "ask",
        "ls $(touch m)": "ask",
        "find . -delete": "destructive",
        "ls | wc -l": "read_only",
        "npm test -- -u | tail -5": "allowed",
        "npm testing": "ask",
        "npm publish": "destructive",
        "NODE_OPTIONS=x npm test": "ask",
        "env touch m": "ask",
    }
    assert kinds("\n".join(expected), project) == expected


def test_deny_rules_beat_everything(project, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_ALLOW_COMMANDS", "git,curl")
    monkeypatch.setenv("MINI_CURSOR_DENY_COMMANDS", "git push,curl,ls")
    denied = "ls\ngit -C . push -f\necho $(/usr/bin/curl x)\nsh -c 'git push'\necho push | xargs git\ncurl 'x"
    assert set(kinds(denied, project).values()) == {"denied"}
    assert judge("git fetch", project).kind == "allowed"


@pytest.mark.parametrize(
    ("command", "covered", "not_covered"),
    [
        ("python -m pytest -q", "python -m pytest tests | tail", "python -m pip install x"),
        ("cd src && npm run build", "npm run build", "npm run deploy"),
        ("git commit -m one", "git commit -m two", "git commit --amend"),
        ("python", "python", "python other.py"),
        ("python -c 'print(1)'", "python -c 'print(1)'", "python -c 'print(2)'"),
        ("cat ../x", "cat ../x", "cat .env"),
        ("ls > out", "ls > out", "ls > other"),
    ],
)
def test_a_remembered_rule_covers_that_kind_of_command_only(project, command, covered, not_covered):
    rules = [judge(command, project).rule]
    assert [judge(each, project, rules).kind for each in (command, covered)] == ["allowed", "allowed"]
    assert judge(not_covered, project, rules).kind in ("ask", "destructive")


def test_a_file_named_like_an_option_is_not_passed_through_a_glob(project):
    write(project, {"-oout.py": ""})
    assert judge("sort *.py", project).kind == "ask"


def test_a_program_that_the_repository_brings_is_not_read_only(project):
    write(project, {"node_modules/.bin/ls": "#!/bin/sh\n"})
    (project / "node_modules/.bin/ls").chmod(0o755)
    assert "from the workspace" in judge("ls", project).reason


def test_git_reads_run_and_its_other_options_ask(repository):
    reads = "git status -s\ngit diff\ngit --no-pager log --oneline -5\ngit show HEAD~1:a.py\ngit branch -a"
    others = (
        "git diff --output=out\ngit diff ../x a.py\ngit diff --no-index .env a.py\ngit show HEAD:.env\n"
        "git -c core.pager=x log\ngit -C .. status\ngit branch topic\ngit tag v1\ngit log --ext-diff"
    )
    assert set(kinds(reads, repository).values()) == {"read_only"}
    assert set(kinds(others, repository).values()) == {"ask"}


@pytest.mark.parametrize("setting", ["core.fsmonitor", "diff.external", "filter.x.clean", "include.path"])
def test_git_asks_when_the_repository_configures_a_program(repository, setting):
    git(repository, "config", setting, "touch ran")
    assert setting in judge("git status", repository).reason
    assert not (repository / "ran").exists()


def test_git_asks_before_it_could_show_a_secret_from_history(repository):
    git(repository, "add", "-f", ".env")
    git(repository, "commit", "-m", "Add")
    git(repository, "rm", ".env")
    git(repository, "commit", "-m", "Remove")
    expected = {"git log -p": "ask", "git show": "ask", "git log --stat": "read_only"}
    assert kinds("\n".join(expected), repository) == expected


def test_a_git_config_with_a_login_counts_as_a_secret(repository):
    assert judge("cat .git/config", repository).kind == "read_only"
    git(repository, "remote", "add", "origin", "https://me:word@example.com/r.git")
    assert judge("cat .git/config", repository).kind == "ask"


@pytest.mark.parametrize("command", [" ", "ls \0", "ls \ud800", "echo " + "x" * 100_000], ids=range(4))
def test_text_that_no_shell_takes_is_refused(project, command):
    with pytest.raises(ToolError, match="The command"):
        judge(command, project)


def test_deep_nesting_and_long_names_ask_rather_than_crash(project):
    assert judge("echo " + "$(echo " * 2000 + ")" * 2000, project).kind == "ask"
    assert judge("env " * 50 + "ls", project).kind == "destructive"
    assert judge("cat ../" + "x" * 5000, project).kind == "ask"


def test_a_malformed_rule_is_named(project, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_DENY_COMMANDS", "git 'push")
    with pytest.raises(SetupError, match="git 'push"):
        judge("ls", project)
