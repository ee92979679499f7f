import pytest

from app.schemas.events import Approval
from app.session import Conversation, Session
from tests.support.files import write


@pytest.fixture
def project(warm_workspace, monkeypatch):
    monkeypatch.setenv("MINI_CURSOR_EMBED_SECONDS", "0")
    write(warm_workspace, {"a.py": "x = 1\n", "b.py": "y = 1\n"})
    return warm_workspace


class Watched(Session):
    def __init__(self, root, **options):
        self.events = []
        super().__init__(Conversation.new(root), self.events.append, **options)

    def text(self, kind):
        return "".join(event.content for event in self.events if event.type == kind)

    def see_through(self, task, *answers):
        outcome = self.send(task)
        for answer in answers:
            assert isinstance(outcome, Approval), outcome
            outcome = self.answer(outcome, answer)
        return outcome


@pytest.fixture
def open_session(project, model):
    opened = []

    def start(**options):
        opened.append(Watched(project, **options))
        return opened[-1]

    yield start
    for each in opened:
        each.close()


@pytest.fixture
def session(open_session):
    """As with --yes and nobody to ask."""
    return open_session(yes=True, attended=False)
