"""A config with mistakes is shown without its keys, and loses only its bad lines when it is mended."""

import pytest

from app.core.config import load_settings, save_settings
from app.core.config_faults import bad_lines, comment_out_bad_lines, values_and_problems
from app.core.errors import StorageError
from app.core.paths import config_file
from tests.support.files import write

GOOD = 'system_prompt = """\nmax_steps = no\n"""\ndeny_commands = [\n  "rm",\n]\n'


def write_config(text):
    write(config_file().parent, {config_file().name: text})


@pytest.mark.parametrize(
    ("bad", "numbers"),
    [
        ('model = "open\n', [1]),
        ("[agent]\n", [1]),
        ('model = "a"\nmodel = "b"\n', [2]),
        ("allow_hosts = [\n  1,\n]\n", [1, 2, 3]),
        ('allow_files = ["a",\n', [1]),
        ("<<<<<<< ours\nmax_steps = 0\n", [1, 2]),
    ],
)
def test_only_the_bad_lines_become_comments(workspace, bad, numbers):
    write_config(bad + GOOD)
    assert bad_lines() == numbers
    comment_out_bad_lines()
    assert config_file().read_text().replace("# ", "") == bad + GOOD
    settings = load_settings(workspace)
    assert (settings.system_prompt, settings.deny_commands) == ("max_steps = no", ("rm",))


def test_a_newer_releases_config_is_left_alone():
    write_config("format = 2\nnew_setting = 1\n")
    with pytest.raises(StorageError, match="Upgrade"):
        comment_out_bad_lines()


def test_several_bad_values_hide_their_keys_and_are_mended_one_at_a_time(workspace):
    write_config('exa_api_key = ["hush"]\nopenai_base_url = "ftp://me:hush@host"\n')
    values, problems = values_and_problems(workspace, {})
    assert values["openai_base_url"] == "ftp://host" and "hush" not in str((values, problems))
    save_settings({"exa_api_key": None})
    assert list(values_and_problems(workspace, {})[1]) == ["openai_base_url"]


@pytest.mark.parametrize("name", ["base_url", "openai_base_url", "local_servers"])
@pytest.mark.parametrize("mark", "/?#[")
def test_a_password_that_makes_its_address_bad_is_not_shown(workspace, monkeypatch, name, mark):
    monkeypatch.delenv("OLLAMA_HOST", raising=False)
    monkeypatch.delenv(f"MINI_CURSOR_{name.upper()}", raising=False)
    write_config(f'{name} = "http://me:hush{mark}hush@host/v1"\n')
    values, problems = values_and_problems(workspace, {})
    assert name in problems and "hush" not in str((values, problems))
