import os

import pytest

from tests.support.histories import VARIABLES, History

pytestmark = pytest.mark.slow


@pytest.mark.skipif(not hasattr(os, "fork"), reason="a run is killed in a forked process")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("seed", range(12))
def test_no_line_of_the_users_is_lost_and_no_pass_stands_over_a_failing_test(
    tmp_path, model, monkeypatch, seed
):
    for name, value in VARIABLES.items():
        monkeypatch.setenv(name, value)
    assert History(seed, tmp_path.resolve() / "project", model).play().total() > 0
