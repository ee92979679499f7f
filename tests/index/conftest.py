import pytest

from app.core.scope import Scope, entered


@pytest.fixture
def notices(workspace):
    """What the user is told. Ask for it after `model`, or change settings before the first call."""
    told = []
    with entered(Scope(workspace, emit=lambda event: told.append(event.content))):
        yield told
