"""Where the work lies, from evidence that needs no model."""

from collections import Counter
from collections.abc import Sequence

from ..core.scope import current_scope
from . import intent
from .checks import frames
from .ignore import is_test_path
from .retrieval import Excerpt, defined

_MOST = 20


def places_in(request: str, failure: str) -> list[tuple[str, int]]:
    """The frames of the tracebacks, innermost last."""
    root = current_scope().root
    return [(frame.path, frame.line) for text in (failure, request) for frame in frames(text, root)]


def locate(request: str, failure: str, ranked: Sequence[Excerpt]) -> list[Excerpt]:
    """The innermost frames, then what the task names or the failing test calls, then what search ranked."""
    pointed = [Excerpt(path, "", line, line) for path, line in reversed(places_in(request, failure))]
    names = [*intent.code_names_in(request), *intent.called_in(failure)][:_MOST]
    named = defined(current_scope().root, names) if names else []
    known = list(dict.fromkeys((each.path, each.symbol) for each in ranked))
    homes = Counter(each.symbol.rpartition(".")[2] for each in named)
    # A name that is defined in many places, such as `get`, says little unless search agrees.
    agreed = sorted(
        (each for each in named if (each.path, each.symbol) in known),
        key=lambda each: known.index((each.path, each.symbol)),
    )
    unique = [each for each in named if homes[each.symbol.rpartition(".")[2]] == 1]
    leads = dict.fromkeys([*pointed, *agreed, *unique, *ranked])
    return sorted(leads, key=lambda lead: is_test_path(lead.path))[:_MOST]
