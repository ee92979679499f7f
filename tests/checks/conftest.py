import pytest

from tests.support.files import write


@pytest.fixture
def project(warm_workspace):
    def fill(files):
        write(warm_workspace, files)
        return warm_workspace

    return fill
