"""A conversation's transcript, as its log stores it.

A run that ends writes one `transcript` record: the first `kept` entries stay, and `entries` follow.
A run with no such record was stopped, or is of an older release, and its turn is made from its events.
A `compaction` record holds the whole transcript that later runs find. The earlier records stay.
"""

from collections.abc import Iterator, Sequence

from ..prompts.transcript import contents, entry, result_entry, sections, split_last_turn
from ..schemas.approval import Answer, Question
from ..schemas.events import Done
from ..schemas.transcript import Call, Entry
from .conversation import BETWEEN_RUNS, Conversation, Record

_TOLD = ("route", "approval", "answer", "tool_call", "tool_result", "message", "brief", "done")


def read_transcript(conversation: Conversation, *, before: str | None = None) -> list[Entry]:
    """All of it, or what came `before` a run."""
    transcript: list[Entry] = []
    for run, _, for_next in _walk(conversation):
        if run == before:
            break
        transcript = for_next
    return transcript


def save_transcript(conversation: Conversation, run: str, transcript: Sequence[Entry]) -> None:
    earlier, kept = read_transcript(conversation, before=run), 0
    for old, new in zip(earlier, transcript, strict=False):
        if old != new:
            break
        kept += 1
    conversation.append({"type": "transcript", "kept": kept, "entries": list(transcript[kept:])})


def transcripts(conversation: Conversation) -> Iterator[tuple[str, list[Entry]]]:
    """Each run's id, with the transcript as that run left it."""
    return ((run, left) for run, left, _ in _walk(conversation))


def last_answer(conversation: Conversation) -> str:
    """The model's last words, in the turns that the user has not gone back past."""
    turns, said = conversation.turns(), ""
    for run, transcript in transcripts(conversation):
        words = contents(split_last_turn(transcript)[1], "reply", "answer") if run in turns else []
        said = next((text.strip() for text in reversed(words) if text.strip()), said)
    return said


def _walk(conversation: Conversation) -> Iterator[tuple[str, list[Entry], list[Entry]]]:
    """The same, and the transcript that the next run finds, which differs if the user has gone back."""
    transcript: list[Entry] = []
    before_run: dict[str, list[Entry]] = {}
    before_rewinds: list[list[Entry]] = []
    for run, records in conversation.runs("transcript", *BETWEEN_RUNS, *_TOLD).items():
        before_run[run] = transcript
        if saved := [record for record in records if record["type"] == "transcript"]:
            left = [*transcript[: saved[-1]["kept"]], *saved[-1]["entries"]]
        else:
            left = [
                *transcript,
                *_turn_from_events(run, [each for each in records if each["type"] not in BETWEEN_RUNS]),
            ]
        transcript = left
        for record in records:
            if record["type"] == "rewind":
                before_rewinds.append(transcript)
                transcript = before_run.get(record["to"], transcript)
            elif record["type"] == "forward" and before_rewinds:
                transcript = before_rewinds.pop()
            elif record["type"] == "compaction":
                transcript = list(record["entries"])
        yield run, left, transcript


def _turn_from_events(run: str, records: list[Record]) -> list[Entry]:
    last = {record["type"]: record for record in records}
    brief = last.get("brief", {})
    notes = dict.fromkeys([*_notes(records), *brief.get("notes", ())])
    turn = [
        entry("agents_md", brief.get("instructions", "")),
        entry("request", last.get("route", last["start"])["task"]),
        entry("code", sections(("Code", brief.get("code", "")), ("Findings", brief.get("findings", "")))),
        entry("failure", brief.get("failure", "")),
        *(entry("note", note) for note in notes),
        *_command_results(records),
        _ending(run, records),
    ]
    return [each for each in turn if each["content"]]


def _notes(records: list[Record]) -> Iterator[str]:
    questions = {each["id"]: Question.model_validate(each) for each in records if each["type"] == "approval"}
    for each in records:
        if each["type"] == "answer" and each["id"] in questions:
            yield Answer.parse(each["content"], questions[each["id"]]).note


def _command_results(records: list[Record]) -> Iterator[Entry]:
    arguments = {each["id"]: each["arguments"] for each in records if each["type"] == "tool_call"}
    for each in records:
        if each["type"] == "tool_result" and "command" in arguments.get(each["id"], ()):
            call = Call(id=each["id"], name=each["name"], args=arguments[each["id"]])
            yield result_entry(call, each["content"])


def _ending(run: str, records: list[Record]) -> Entry:
    if records[-1]["type"] != "done":
        return entry("receipt", "It was interrupted.")
    done = Done.model_validate(records[-1])
    answer = "".join(each["content"] for each in records if each["type"] == "message")
    if done.status == "answered" and answer:
        return entry("answer", answer)
    return entry("receipt", done.as_text()) | {"run_id": run, "is_applied": bool(done.changed_files)}
