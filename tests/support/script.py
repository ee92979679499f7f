"""Replies for the scripted model, and a way to run the graph and see all that it did."""

from dataclasses import dataclass, field

from app.graph.agent import graph
from tests.support.model_server import Reply

BUGGY = 'def add(a, b):\n    """The sum of a and b."""\n    return a - b\n'
FIXED = BUGGY.replace("a - b", "a + b")
TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n"
SMALL = {"model_info": {"general.parameter_count": 1_700_000_000}}
"""For `model.show`: a model that is treated as weak."""

DONE = "Done."
ACCEPT = {"requires_changes": False, "feedback": "Fine."}


def route(task_type):
    return {"task_type": task_type}


def plan(*files, **more):
    return {"objective": "Do the task.", "files_to_change": list(files), "steps": ["Edit it."]} | more


def call(name, /, **arguments):
    return Reply(calls=[(name, arguments)])


def replace(path, old, new):
    return call("replace_in_file", path=path, old_text=old, new_text=new)


def shell(command):
    return call("run_terminal_command", command=command)


def code(text):
    """Answers a rewrite as a real model would, going on from the prefill if there is one."""

    def reply(request):
        last = request["messages"][-1]
        if last["role"] != "assistant":
            return f"```\n{text}```"
        begun = last["content"].partition("\n")[2]
        assert text.startswith(begun), f"the prefill {begun!r} does not begin {text!r}"
        return text.removeprefix(begun) if begun else f"\n{text}"

    return reply


@dataclass
class Ran:
    result: dict = field(default_factory=dict)
    events: list = field(default_factory=list)
    questions: list = field(default_factory=list)

    @property
    def status(self):
        return self.result["status"]

    @property
    def done(self):
        [done] = self.of("done")
        return done

    @property
    def kinds(self):
        return [question["kind"] for question in self.questions]

    def of(self, kind):
        return [event for event in self.events if event["type"] == kind]

    @property
    def checks(self):
        """Those with a result. Whether a baseline is stopped depends on how fast the machine is."""
        return [check for check in self.of("check") if check["stage"] != "stopped"]

    def text(self, kind):
        joiner = "" if kind in ("message", "thinking") else "\n"
        return joiner.join(event["content"] for event in self.of(kind))


def run(task, *answers, approve=True, **context):
    """With `answers`, each question takes the next; a function among them is called with the question."""
    ran, waiting = Ran(), list(answers)

    def person(question):
        ran.questions.append(question)
        answer = waiting.pop(0) if waiting else f"unexpected question: {question}"
        assert not str(answer).startswith("unexpected"), answer
        return answer(question) if callable(answer) else answer

    context["approve"] = person if answers else approve
    modes = ["custom", "values"]
    for space, mode, data in graph.stream(
        {"messages": task}, context=context, stream_mode=modes, subgraphs=True
    ):
        if mode == "custom":
            ran.events.append(data)
        elif not space:
            ran.result = data
    assert not [event for event in ran.of("error") if "Unexpected" in event["content"]], ran.of("error")
    assert not waiting, f"never asked: {waiting}"
    return ran
