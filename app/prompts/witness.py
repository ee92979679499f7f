RULES = "You are an expert programmer who writes one short test. Reply with one code block and nothing else."
ASK = (
    "Write a test of the right behaviour, which the task asks for. It must fail until the task is done. "
    "Use the task's own example and values. Everything is imported already. "
    "Write at most six lines, with no comments and no mocks, and end with one assertion."
)
# With an "if", since a task may show the right result as well.
SHOWN = "If the task shows {shown} as the wrong result, the test expects another value."
FILES = "Keep any file under the fixture tmp_path."
HINT = (
    "No test shows this task yet. If one can, plan it as the first file, in {path}: "
    "a short test that fails before the change and passes after."
)
TRACED = "Going by the lines that it runs and the other tests do not, look first at: {places}."


def example_fails(failure: str, places: str = "", *, is_stated: bool = True) -> str:
    told = f"The task's example fails:\n{failure}\nIt is run again after your work, and then kept as a test."
    doubt = "" if is_stated else "You wrote what it expects. Where the task says otherwise, follow the task."
    return "\n".join(filter(None, [told, doubt, places and TRACED.format(places=places)]))
