"""The question about hosts and local ports that a command, a check or a page needs."""

from collections.abc import Sequence

from ...core.scope import notify
from ...project.shell.network import allow_always, allow_servers, in_words
from ...schemas.approval import Answer, Permit
from ..env import Env
from ..state import AgentState


def ask_for_hosts(
    state: AgentState, env: Env, about: str, needs: Sequence[str], *, for_checks: bool, has_run: bool = True
) -> tuple[Answer, Permit]:
    """Only a person can allow them. `once` covers one command, or the checks of this task."""
    names, permit = ", ".join(needs), state["permit"]
    if has_run:
        summary = f"{about}\nThe sandbox blocked {in_words(needs)}.\nAllow {names}, and run it again?"
        blocked = f"The sandbox blocked {names}."
    else:
        summary = f"{about}\nAllow {in_words(needs)}? `conversation` and `always` let commands reach it too."
        blocked = f"Nothing was fetched from {names}."
    answer = env.ask("command", summary, effect=None, options=["once", "conversation", "always"])
    if not answer.approved:
        if not answer.by_person:
            notify(f"{blocked} --yes does not cover that; the setting allow_hosts does.")
        return answer, Permit(refused_hosts=[*permit["refused_hosts"], *needs])
    if answer.option == "always":
        allow_always(env.root, needs)
    if answer.option == "conversation":
        env.context.get("hosts", []).extend(needs)
    is_lasting = answer.option in ("conversation", "always")
    if is_lasting:
        allow_servers(env.scope.owner, needs)
    if is_lasting or for_checks:
        return answer, Permit(check_hosts=[*permit["check_hosts"], *needs])
    return answer, Permit()


def unasked(state: AgentState, needs: Sequence[str]) -> list[str]:
    return [name for name in dict.fromkeys(needs) if name not in state["permit"]["refused_hosts"]]
