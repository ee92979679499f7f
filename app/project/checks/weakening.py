"""Whether an edit makes the tests ask for less."""

import re
from collections import Counter
from collections.abc import Mapping

from ..ignore import is_test_path
from ..syntax import language_of
from ..workspace import changed_parts
from .runner_settings import changed_runner_settings
from .statements import Piece, pieces

_DEFINITION = re.compile(
    r"(?:@.*?\s)?(?:export |async |pub |static |public |private |void )*"
    r"(?:(?:def|class|function|func|fn|const|let|var) (\w+)|(\w+) (?::[^=]+)?= "
    r"|(\w+) \( \) (?:throws [\w ,]+)?\{)"
)
_SKIPS = re.compile(
    r"\b(skip|skipIf|skipif|skipUnless|importorskip|xfail|expectedFailure|SkipTest|skipTest|Skipf?|SkipNow"
    r"|Disabled|Ignore|assume\w+|xit|xdescribe|xtest)\b(?! =)|\. (todo|failing|fails)\b"
    r"|\[ (ignore|should_panic)\b|\b(only|todo) : true"
)
_HOOKS = re.compile(
    r"\b(pytest_[a-z_]+(?= [(=])|collect_ignore\w*|pytestmark|__test__|autouse|load_tests|TestMain|func init"
    r"|setUp\w*|tearDown\w*|setup_\w+|before(Each|All)|Before(Each|All)?|_exit|sys \. (exit|modules)"
    r"|process \. exit|os \. Exit|System \. exit|(jest|vi) \. (mock|doMock))\b|^del |^//go:build|^// \+build"
)
_OUTCOME_HOOK = re.compile(
    r"\b(pytest_[a-z_]+ (\(|=)|collect_ignore|autouse\b|_exit\b|sys \. (exit|modules)\b)"
)
_IN_OLD_TEST = re.compile(r"^(return|continue|break)\b|\b(patch|monkeypatch|setattr|spyOn|mock\w*)\b")
_FOCUS = re.compile(r"\b(it|test|describe|suite) \. only\b|^(fit|fdescribe) \(")
_ALIAS = re.compile(r"(\w+) as (\w+)")
_PATCH = re.compile(r"(\w+)(?: \. \w+)+ = |setattr \(")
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
    old, new = _pieces_to_compare(path, before or "", after or "", renames or {})
    if path.rpartition("/")[2] == "conftest.py" and any(map(_hides_results, _added(old, new))):
        return f"{path} gains code that can change or hide the results of tests"
    if not old:
        return None
    if after is None:
        return f"{path}, which held tests, was deleted"
    return _lost(path, old, new) or _undermined(path, old, new)


def _pieces_to_compare(
    path: str, before: str, after: str, renames: Mapping[str, str]
) -> tuple[list[Piece], list[Piece]]:
    """Statements near the changes are enough, unless new code binds a name that the rest of the file has."""
    old_part, new_part = changed_parts(path, before, after)
    old, new = pieces(path, old_part, renames), pieces(path, new_part, renames)
    existing = _Existing(old)
    names = {name for piece in _added(old, new) if existing.holds(piece) for name in _bound_names(piece)}
    if any(before.count(name) > old_part.count(name) for name in names):
        return pieces(path, before, renames), pieces(path, after, renames)
    return old, new


def _bound_names(piece: Piece) -> list[str]:
    if piece.is_import:
        return [alias for _, alias in _ALIAS.findall(piece.text)]
    patch = _PATCH.match(piece.text)
    name = patch[1] if patch else _defined_name(piece)
    return [name] if name else []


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
    existing = _Existing(old)
    for piece in _added(old, new):
        if effect := existing.effect_of(piece):
            return f"{path} {effect} with `{piece.source}` (line {piece.line})"
    return None


class _Existing:
    """The tests that a file had. New code beside them is free; new code among them can undo them."""

    def __init__(self, old: list[Piece]) -> None:
        self._scopes = {piece.scope for piece in old}
        self._words = {word for piece in old for word in piece.text.split()}
        self._defined = {(piece.scope, _defined_name(piece)) for piece in old}
        self._aliases = {pair for piece in old if piece.is_import for pair in _ALIAS.findall(piece.text)}

    def holds(self, piece: Piece) -> bool:
        """Whether the new statement stands among old ones."""
        return piece.function in self._scopes or piece.scope in self._scopes

    def effect_of(self, piece: Piece) -> str | None:
        if _FOCUS.search(piece.text):
            return "skips tests"
        if not self.holds(piece):
            return None
        in_function = piece.function in self._scopes
        if self._redefines(piece, in_function):
            return "redefines what its tests use"
        if piece.is_import:
            return None
        if _SKIPS.search(piece.text) and (in_function or not piece.opens_scope):
            return "skips tests"
        if _HOOKS.search(piece.text) or (in_function and _IN_OLD_TEST.search(piece.text)):
            return "changes how its tests run"
        return None

    def _redefines(self, piece: Piece, in_function: bool) -> bool:
        if piece.is_import:
            added = set(_ALIAS.findall(piece.text)) - self._aliases
            return any(name != alias and alias in self._words for name, alias in added)
        if patch := _PATCH.match(piece.text):
            return patch[1] is None or patch[1] in self._words
        name = _defined_name(piece)
        if name in (None, "_"):
            return False
        return name in self._words if in_function or not piece.scope else (piece.scope, name) in self._defined


def _hides_results(piece: Piece) -> bool:
    """Whether a new statement in a conftest.py could hide the results of other files' tests."""
    patches = _PATCH.match(piece.text) and not piece.scope
    return bool(patches or _OUTCOME_HOOK.search(piece.text) or _SKIPS.search(piece.text))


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
