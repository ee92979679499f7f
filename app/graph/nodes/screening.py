"""Rules out most of a round's candidates in one run, before any is written."""

from ...core.scope import current_scope, emit
from ...core.tokens import shorten
from ...project.checks import Screening, Variant, screen
from ...schemas.events import CheckRun
from ...services import witness
from ..runtime import show_stage
from ..views import root_of, user_words, workspace_of
from .witness_node import Queued, WitnessState

_UNSCREENED = 16
"""Of one round's candidates that could not be screened, this many get a run of their own."""
_FITTING = 6
_RESULT_TOKENS = 60


def screened(
    state: WitnessState, found: witness.Witness, queue: list[Queued], tests: list[str]
) -> tuple[list[Queued], list[Queued]]:
    """Those that are worth a trial, the likeliest first; and those that nothing has judged."""
    able = [each for each in queue if each["variant"]]
    if not able:
        return queue[:_UNSCREENED], queue[_UNSCREENED:]
    show_stage("testing")
    variants = [Variant(*each["variant"]) for each in able if each["variant"]]
    with workspace_of(state).lock():
        ran = screen(
            found.check, tests, variants, root_of(state), current_scope().settings, 1 + found.seconds
        )
    known = {each["call"]["id"]: passes for each, passes in zip(able, ran.passes, strict=True)}
    worthy: list[Queued] = [{**each, "passes": True} for each in able if known[each["call"]["id"]]]
    if tests[0] == found.test and not found.is_stated:
        worthy += _fitting(state, found, able, ran)
    if tried := len(able) - ran.passes.count(None):
        summary = f"{len(worthy)} of {tried} edits to {variants[0].name} are worth a trial"
        label = found.check.label()
        emit(
            CheckRun(command=label, stage="candidate", ok=bool(worthy), summary=summary, seconds=ran.seconds)
        )
    unknown = [each for each in queue if known.get(each["call"]["id"]) is None]
    return [*worthy, *unknown[:_UNSCREENED]], unknown[_UNSCREENED:]


def _fitting(state: WitnessState, found: witness.Witness, able: list[Queued], ran: Screening) -> list[Queued]:
    """The result that the witness wants is a model's guess or unknown, so the user's words count too."""
    if not ran.gives_now:
        return []
    fits = {gives: witness.fit(user_words(state), ran.gives_now, gives) for gives in set(ran.gives)}
    ranked = sorted(zip(able, ran.gives, strict=True), key=lambda pair: -fits[pair[1]])
    old = shorten(ran.gives_now, _RESULT_TOKENS)
    return [
        {**each, "result": f"`{found.expression}` gave {old} and now gives {shorten(gives, _RESULT_TOKENS)}"}
        for each, gives in ranked[:_FITTING]
        if fits[gives]
    ]
