"""Finds the code that a task is about, and puts it into the transcript."""

import hashlib
from dataclasses import asdict

from ...core.llm import current_model
from ...core.tokens import shorten
from ...project.checks import related_tests
from ...prompts.transcript import add_once, contents, sections, split_last_turn
from ...schemas.transcript import Entry
from ...services import intent
from ...services.locate import locate, places_in
from ...services.planner import existing
from ...services.retrieval import Retrieved, defined, gather, references
from ..runtime import show_stage
from ..state import AgentState, Found, Update
from ..views import hot_of, output_of, root_of, user_words, workspace_of


def locate_node(state: AgentState) -> Update:
    query = hashlib.sha256(_query(state).encode(errors="replace")).hexdigest()
    if query == state["found"]["query"] or not _needs_code(state):
        return {}
    retrieved, found = search(state, by_meaning=True)
    for excerpt in retrieved.excerpts:
        workspace_of(state).mark_seen(excerpt.path, whole=excerpt.whole_file)
    shown = [f"{each.path}:{each.start_line}-{each.end_line}" for each in retrieved.excerpts]
    transcript = add_once(_with_code(state["transcript"], retrieved), "failure", state["found"]["failure"])
    return {"found": found | {"query": query, "shown": shown}, "transcript": transcript}


def glance_node(state: AgentState) -> Update:
    """Before the tests have run. They may show where to look, so no embedding is waited for yet."""
    return {"found": search(state, by_meaning=False)[1]}


def search(state: AgentState, *, by_meaning: bool) -> tuple[Retrieved, Found]:
    show_stage("searching")
    root, request, failure = root_of(state), _request(state), _failure(state)
    hot = hot_of(state)
    places = [*((each.path, each.line) for each in hot[:1]), *places_in(root_of(state), request, failure)]
    # Where the tests will say or have said where to look, the task's meaning adds nothing to wait for.
    is_located = bool(hot) or (intent.is_about_failing_tests(request) and intent.says_nothing_else(request))
    tokens, by_meaning = current_model().code_tokens, by_meaning and not is_located
    retrieved = gather(_query(state), root, tokens=tokens, frames=places, by_meaning=by_meaning)
    leads = locate(root_of(state), request, failure, [*retrieved.ranked, *retrieved.excerpts], hot)
    paths = [*(lead.path for lead in leads[:3]), *_recalled_paths(state), *retrieved.paths]
    if state["task_type"] == "editing":
        paths += related_tests(root, paths[:1])[:2]
    return retrieved, Found(paths=list(dict.fromkeys(paths)), leads=[asdict(lead) for lead in leads])


def references_node(state: AgentState) -> Update:
    """Every use of the symbols that a refactoring names."""
    show_stage("searching")
    root, words, paths = root_of(state), user_words(state), state["found"]["paths"]
    renamed = intent.rename_in(state["task"]["request"])
    mentioned = intent.code_names_in(words) or intent.plain_names_in(words, skip_verb=True)
    homes = defined(root, [renamed[0]] if renamed else mentioned[:20])
    names = list(dict.fromkeys(each.symbol for each in homes))
    uses = references(root, names)
    if not uses:
        return {}
    files = list(dict.fromkeys(each.path for each in uses if each.certain))
    lines = [f"{each.path}:{each.line}: {each.text.strip()}" for each in uses]
    text = "\n".join([f"{', '.join(names)} is used in: {', '.join(files)}", *lines])
    return {
        "transcript": add_once(state["transcript"], "code", shorten(text, current_model().window // 6)),
        "found": {"paths": list(dict.fromkeys([*paths[:1], *files, *paths]))},
    }


def _needs_code(state: AgentState) -> bool:
    task = state["task"]
    is_plain_command = intent.quoted_command(task["request"]) and not task["notes"]
    return task["needs_code"] and not is_plain_command and intent.commit_request(task["request"]) is None


def _request(state: AgentState) -> str:
    """A follow-up says more once it is reworded, and a very long request before it is cut."""
    return max(state["task"]["text"], state["task"]["request"], key=len)


def _failure(state: AgentState) -> str:
    return state["found"]["failure"] or output_of(state)


def _query(state: AgentState) -> str:
    return "\n".join(filter(None, [_request(state), *state["task"]["notes"], _failure(state)]))


def _recalled_paths(state: AgentState) -> list[str]:
    """The files of the turn that a follow-up refers to."""
    if not intent.is_follow_up(state["task"]["request"]):
        return []
    earlier, _ = split_last_turn(state["transcript"])
    _, last_turn = split_last_turn(earlier)
    return existing(
        workspace_of(state), intent.paths_in("\n".join(contents(last_turn, "request", "answer", "receipt")))
    )


def _with_code(transcript: list[Entry], retrieved: Retrieved) -> list[Entry]:
    """Code that the transcript holds already, word for word, is not read again."""
    known = "".join(f"{text}\n" for text in contents(transcript, "code"))
    blocks = [block for block in retrieved.blocks if f"\n{block.rstrip()}\n" not in known]
    if not blocks:
        return transcript
    paths = [each.path for each in retrieved.excerpts]
    return [*transcript, Entry(kind="code", content=sections(("Code", "\n\n".join(blocks))), paths=paths)]
