"""The first config file: every setting as a comment, with its meaning and default."""

import ast
import inspect
import json
import textwrap
from itertools import pairwise

from ..core.config import FORMAT
from ..core.paths import config_file
from ..core.settings import Settings
from ..core.storage import write_private


def meanings() -> dict[str, str]:
    """The words under each setting's declaration. Pydantic could read them, but would at every start."""
    [declared] = ast.parse(inspect.getsource(Settings)).body
    assert isinstance(declared, ast.ClassDef)
    return {
        ast.unparse(setting.target): ast.literal_eval(words.value)
        for setting, words in pairwise(declared.body)
        if isinstance(setting, ast.AnnAssign) and isinstance(words, ast.Expr)
    }


def write_starting_config() -> bool:
    """False if there is a config already, which is left as it is."""
    if config_file().exists():
        return False
    lines = ["# Mini Cursor's settings. Take the # from a line to set it, or run `mini-cursor config`."]
    lines += [f"format = {FORMAT}"]
    for name, meaning in meanings().items():
        default = Settings.model_fields[name].default
        lines += ["", *(f"## {line}" for line in textwrap.wrap(meaning, 100))]
        lines.append(f"# {name} = {'' if default is None else json.dumps(default)}".rstrip())
    write_private(config_file().resolve(), "\n".join([*lines, ""]).encode())
    return True
