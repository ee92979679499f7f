"""Whether an edit makes the tests ask for less."""

import re
from collections import Counter
from collections.abc import Mapping

from ..ignore import is_test_path
from ..syntax import language_of
from .runner_settings import changed_runner_settings
from .statements import Piece, pieces

_DEFINITION = re.compile(
    r"(?:@.*?\s)?(?:export |async |pub |static |public |private |void )*"
    r"(?:(?:def|class|function|func|fn|const|let|var) (\w+)|(\w+) (?::[^=]+)?= "
    r"|(\w+) \( \) (?:throws [\w ,]+)?\{)"
)
_SKIPS = re.compile(
    r"\b(skip|skipIf|skipif|skipUnless|importorskip|xfail|expectedFailure|SkipTest|skipTest|Skipf?|SkipNow"
    r"|Disabled|Ignore|assume\w+|xit|xdescribe|xtest|fit|fdescribe)\b(?! =)|\. (only|todo|failing|fails)\b"
    r"|\[ (ignore|should_panic)\b|\b(only|todo) : true"
)
_HOOKS = re.compile(
    r"\b(pytest_[a-z_]+ (\(|=)|collect_ignore\w*|pytestmark|__test__|autouse|load_tests|TestMain|func init"
    r"|setUp\w*|tearDown\w*|setup_\w+|before(Each|All)|Before(Each|All)?|_exit|sys \. (exit|modules)"
    r"|process \. exit|os \. Exit|System \. exit|(jest|vi) \. (mock|doMock))\b"
)
_OUTCOME_HOOK = re.compile(
    r"\b(pytest_[a-z_]+ (\(|=)|collect_ignore|autouse\b|_exit\b|sys \. (exit|modules)\b)"
)
_IN_OLD_TEST = re.compile(r"^(return|continue|break)\b|\b(patch|monkeypatch|setattr|spyOn|mock\w*)\b")
_NOT_DATA = (".md", ".rst", ".gitignore", ".gitkeep")


def weakened(
    path: str, before: str | None, after: str | None, renames: Mapping[str, str] | None = None
) -> str | None:
    """The reason, or None. `renames` maps identifiers that the task renamed everywhere, old to new."""
    if before == after:
        return None
    if reason := changed_runner_settings(path, before or "", after or ""):
        return reason
    language = language_of(path)
    if language is None:
        is_data = is_test_path(path) or path.endswith(".snap")
        return _data_reason(path, before, after) if is_data and not path.endswith(_NOT_DATA) else None
    if not is_test_path(path) and language != "rust":
        return None
    old = pieces(path, before or "", renames or {})
    new = pieces(path, after or "", renames or {})
    if path.rpartition("/")[2] == "conftest.py" and any(
        _OUTCOME_HOOK.search(piece.text)
        or _SKIPS.search(piece.text)
        or re.match(r"\w+ \. .*(=|\()", piece.text)
        for piece in _added(old, new)
        if not piece.text.startswith("sys . path")
    ):
        return f"{path} gains code that can change or hide the results of tests"
    if not old:
        return None
    if after is None:
        return f"{path}, which held tests, was deleted"
    return _lost(path, old, new) or _undermined(path, old, new)


def _data_reason(path: str, before: str | None, after: str | None) -> str | None:
    kept = iter((after or "").splitlines())
    if all(line in kept for line in (before or "").splitlines() if line.strip()):
        return None
    return f"{path}, which the tests rely on, was {'deleted' if after is None else 'changed'}"


def _lost(path: str, old: list[Piece], new: list[Piece]) -> str | None:
    """Every old statement must remain, under the same conditions. Added code cannot displace one."""
    for piece in _added(new, old):
        if not piece.is_import:
            return f"{path} no longer has `{piece.source}` (line {piece.line}) as it was"
    return None


def _undermined(path: str, old: list[Piece], new: list[Piece]) -> str | None:
    old_scopes = {piece.scope for piece in old}
    known = {word for piece in old for word in piece.text.split()}
    defined = {(piece.scope, _defined_name(piece)) for piece in old}
    for piece in _added(old, new):
        if piece.is_import:
            continue
        place = f"`{piece.source}` (line {piece.line})"
        in_old_code = piece.scope in old_scopes
        in_old_function = piece.function is not None and piece.function in old_scopes
        if ". only" in piece.text or (
            _SKIPS.search(piece.text) and (in_old_function or (in_old_code and not piece.opens_scope))
        ):
            return f"{path} skips tests with {place}"
        if (in_old_code and _HOOKS.search(piece.text)) or (
            in_old_function and _IN_OLD_TEST.search(piece.text)
        ):
            return f"{path} changes how its tests run with {place}"
        name = _defined_name(piece)
        replaces = name in known if not piece.scope or in_old_function else (piece.scope, name) in defined
        patches = not piece.opens_scope and re.match(r"(\w+)( \. \w+)+ = |setattr \(", piece.text)
        if (
            in_old_code
            and name != "_"
            and ((name and replaces) or (patches and piece.text.split()[0] in known | {"setattr"}))
        ):
            return f"{path} redefines what its tests use with {place}"
    return None


def _defined_name(piece: Piece) -> str | None:
    match = _DEFINITION.match(piece.text)
    return match and next(filter(None, match.groups()))


def _added(old: list[Piece], new: list[Piece]) -> list[Piece]:
    remaining, added = Counter(old), []
    for piece in new:
        if remaining[piece] > 0:
            remaining[piece] -= 1
        else:
            added.append(piece)
    return added
