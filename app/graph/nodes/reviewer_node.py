"""Weighs the evidence, asks the model's opinion, and counts the retries."""

from dataclasses import replace

from ...core.scope import emit
from ...project.workspace import fingerprint
from ...prompts import stages
from ...prompts.transcript import entry
from ...schemas.events import Review
from ...services.evidence import Facts, Verdict, weigh
from ...services.evidence.verdict import for_git_work
from ...services.reviewer import (
    Opinion,
    cut_short,
    doubted,
    has_unwanted_failures,
    is_worth_reviewing,
    review_change,
    stuck_question,
)
from ..env import Env
from ..state import AgentState, Update, ended, merged, with_note
from .facts import facts_of, left_unchecked
from .toolbox import fork_of

MAX_RETRIES = 3
MAX_HINTS = 10
"""An approving function that always answers with text must not keep a run going for ever."""


def reviewer_node(state: AgentState, env: Env) -> Update:
    env.show_stage("reviewing")
    facts = facts_of(state, env)
    verdict = _by_evidence(state, env, facts)
    opinion = _opinion(state, env, facts, verdict)
    if has_unwanted_failures(facts, opinion):
        verdict = _by_evidence(state, env, replace(facts, new_tests_may_fail=False))
    objection = (opinion.feedback or "it gave no reason") if opinion and opinion.requires_changes else ""
    verdict = _as_on_disk(state, env, verdict)
    has_failed = verdict.status == "failed"
    is_settled = _was_approved_as_it_is(state)
    if objection and not has_failed:
        verdict = doubted(verdict, objection, is_settled=is_settled)
    if verdict.findings:
        objection = verdict.feedback = verdict.findings
    wants_retry = has_failed or bool(verdict.findings or (objection and not is_settled))
    emit(Review(requires_changes=wants_retry, feedback=verdict.summary if has_failed else verdict.feedback))
    if not wants_retry or env.workspace.taken_back():
        return _concluded(verdict)
    judged = merged(_judged(verdict), _if_best(state, env, verdict))
    if _can_retry(state, facts) and not (objection and _stands_by_its_work(state, env)):
        return merged(judged, retry(state, verdict.feedback))
    return merged(judged, _best_attempt(merged(state, judged), env))


def _by_evidence(state: AgentState, env: Env, facts: Facts) -> Verdict:
    verdict = weigh(facts)
    if env.workspace.git_work() and not env.workspace.edited_paths():
        verdict = for_git_work(verdict, facts)
    verdict.not_checked += left_unchecked(state, env)
    return cut_short(verdict) if state["work"]["ending"] == "stalled" else verdict


def _opinion(state: AgentState, env: Env, facts: Facts, verdict: Verdict) -> Opinion | None:
    # Only a model with tools could act on its opinion.
    if not (state["run"]["uses_tools"] and is_worth_reviewing(facts, verdict)):
        return None
    evidence = "\n".join([verdict.summary, *state["checks"]["receipt"], *verdict.not_checked])
    if opinion := review_change(fork_of(state, env), facts, evidence):
        verdict.feedback = opinion.feedback
    else:
        verdict.not_checked.append("the model's review, which gave no readable reply")
    return opinion


def _as_on_disk(state: AgentState, env: Env, verdict: Verdict) -> Verdict:
    """The review may take minutes, and the user works on meanwhile."""
    if verdict.status != "failed" and env.workspace.taken_back():
        return weigh(facts_of(state, env))
    if verdict.status == "passed" and fingerprint(env.workspace) != state["checks"]["tested"]:
        summary = "Changed, but the code was edited after the tests began, so they do not vouch for it."
        return Verdict(status="unchecked", summary=summary, not_checked=verdict.not_checked)
    return verdict


def _was_approved_as_it_is(state: AgentState) -> bool:
    """A user who approved this very diff outranks the model's opinion."""
    return bool(state["work"]["diff"]) and state["permit"]["by_person"] and not state["retry_count"]


def _stands_by_its_work(state: AgentState, env: Env) -> bool:
    """The model has heard an objection, and has changed nothing."""
    best = state["outcome"]["best"]
    return bool(best and best["position"] == env.workspace.position())


def _can_retry(state: AgentState, facts: Facts) -> bool:
    work = state["work"]
    if work["is_final"] or work["is_scripted"] or work["ending"] == "stalled":
        return False
    # The model has seen its command fail, and has stopped all the same.
    if facts.ran and not facts.expects_changes:
        return False
    return state["retry_count"] < MAX_RETRIES + state["outcome"]["hints"] * (MAX_RETRIES + 1)


def retry(state: AgentState, feedback: str) -> Update:
    return {
        "retry_count": state["retry_count"] + 1,
        "transcript": [*state["transcript"], entry("instruction", stages.RETRY, feedback)],
        "work": {"is_final": False},
    }


def _judged(verdict: Verdict) -> Update:
    return {
        "outcome": {"verdict": verdict.model_dump()},
        "requires_changes": verdict.status == "failed",
        "review_feedback": verdict.feedback,
    }


def _concluded(verdict: Verdict) -> Update:
    return merged(_judged(verdict), ended(verdict.status, verdict.summary))


def _if_best(state: AgentState, env: Env, verdict: Verdict) -> Update:
    """Remembers the files as they are now, unless an earlier attempt had fewer faults."""
    faults = (len(verdict.failing) or 1) if verdict.status == "failed" else 0
    earlier = state["outcome"]["best"]
    if not env.workspace.changes() or (earlier and earlier["faults"] < faults):
        return {}
    attempt = {"faults": faults, "position": env.workspace.position(), "verdict": verdict.model_dump()}
    return {"outcome": {"best": attempt | {"receipt": state["checks"]["receipt"]}}}


def _best_attempt(state: AgentState, env: Env) -> Update:
    """Puts the best attempt in place: the run ends with it, or the user is asked about it."""
    best, workspace = state["outcome"]["best"], env.workspace
    verdict, update = Verdict.model_validate(state["outcome"]["verdict"]), Update()
    if best and workspace.brought_by_git() is None:
        workspace.rewind(best["position"])
        verdict, update = Verdict.model_validate(best["verdict"]), {"checks": {"receipt": best["receipt"]}}
    if verdict.status != "failed":
        return merged(update, _concluded(verdict))
    return merged(update, _judged(verdict), {"work": {"is_final": True}})


def sound_attempt(state: AgentState, env: Env) -> Update:
    """For a run that has failed in a retry which only an objection began: the attempt before it stands."""
    best = state["outcome"]["best"]
    if state["status"] != "failed" or not best or best["faults"] or env.workspace.taken_back():
        return {}
    return _best_attempt(state, env)


def stuck_node(state: AgentState, env: Env) -> Update:
    """The retries have run out. The user keeps the attempt, restores the files, or gives a hint."""
    summary, hints = Verdict.model_validate(state["outcome"]["verdict"]).summary, state["outcome"]["hints"]
    changes = env.workspace.changes()
    if env.stance("writes") == "allow" or not (changes or state["permit"]["writable"]):
        return ended("failed", summary)
    diff = "".join(change.diff for change in changes) or None
    question = stuck_question(summary, state["review_feedback"], changes)
    answer = env.ask("stuck", question, effect=None, diff=diff, options=["keep", "restore"])
    if not answer.note or hints >= MAX_HINTS:
        return merged(ended("failed", summary), {"outcome": {"keep": answer.approved}})
    again = retry(state, state["review_feedback"])
    return merged(
        again, with_note(merged(state, again), answer.note), {"outcome": {"hints": hints + 1, "best": None}}
    )
