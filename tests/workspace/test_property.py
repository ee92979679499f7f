import pytest

from tests.workspace.oracle import CASES_A_HISTORY, History

pytestmark = pytest.mark.slow


def test_edits_undo_and_redo_leave_no_byte_wrong(in_memory):
    for seed in range(300 // CASES_A_HISTORY):
        root = in_memory / str(seed)
        root.mkdir()
        assert History(seed, root).play() >= CASES_A_HISTORY
