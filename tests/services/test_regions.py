"""Which parts of a large file are rewritten."""

import pytest

from app.core.models.profile import ModelProfile
from app.project.workspace import Workspace
from app.services.retrieval import Excerpt
from app.services.rewrite import regions_to_edit
from tests.support.files import write

CLASSES = "".join(
    f"class Part{number}:\n    def size(self):\n        return {number}\n\n\n" for number in range(150)
)
OVERLOADS = "@overload\ndef scale(by): ...\n" * 3 + "def scale(by):\n    return by\n\n\n"
FUNCTIONS = "def pack(parts):\n    return parts\n\n\ndef weigh(parts):\n    return 0\n"


def rewritten(workspace, task, *leads):
    write(workspace, {"parts.py": CLASSES + OVERLOADS + FUNCTIONS})
    model = ModelProfile("any", "ollama", remote=False)
    excerpts = [Excerpt("parts.py", lead, 1, 1) for lead in leads]
    regions = regions_to_edit(Workspace(workspace), model, "parts.py", task, excerpts)
    return list(dict.fromkeys(region["name"] for region in regions))


@pytest.mark.parametrize(
    ("task", "leads", "names"),
    [
        ("A box of this size is too heavy", ["weigh"], ["weigh"]),
        ("`size()` is off by one", ["Part90.size", "weigh", "Part7.size"], ["Part90.size", "Part7.size"]),
        ("pack ignores the size", ["weigh"], ["pack"]),
        ("Part12.size is off by one", ["weigh"], ["Part12.size"]),
    ],
)
def test_a_name_that_many_classes_share_counts_only_where_something_points(workspace, task, leads, names):
    assert rewritten(workspace, task, *leads) == names


def test_overloads_do_not_make_a_name_common(workspace):
    assert rewritten(workspace, "scale is wrong for zero", "weigh") == ["scale"]
