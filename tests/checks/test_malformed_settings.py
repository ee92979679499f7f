from app.core.settings import Settings
from app.project.checks import detect_checks
from tests.support.files import write


def test_checks_are_found_although_a_toml_file_is_nested_too_deeply_to_read(workspace):
    write(workspace, {"pyproject.toml": "a = " + "[" * 5_000, "test_a.py": "def test_a(): pass\n"})
    assert [check.command for check in detect_checks(workspace, Settings())] == ["python -m pytest"]
