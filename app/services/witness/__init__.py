"""A witness is a test that fails on the old code and passes on the new. It steers a task told in words."""

from .agreement import AGREEMENT_ROWS, agreed_edits
from .drafting import DRAFTS, Draft, draft, name_of
from .examples import example_in
from .homes import home_for, is_same_language, scaffold_for
from .places import places_of, suspects
from .reasons import read_failure
from .record import Witness
from .results import fit
from .rounds import RESERVED_CALLS, candidates, rounds
from .running import try_again, try_draft
from .scaffold import Scaffold

__all__ = [
    "AGREEMENT_ROWS",
    "DRAFTS",
    "RESERVED_CALLS",
    "Draft",
    "Scaffold",
    "Witness",
    "agreed_edits",
    "candidates",
    "draft",
    "example_in",
    "fit",
    "home_for",
    "is_same_language",
    "name_of",
    "places_of",
    "read_failure",
    "rounds",
    "scaffold_for",
    "suspects",
    "try_again",
    "try_draft",
]
