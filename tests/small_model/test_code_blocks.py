"""The code that is taken from a reply."""

import pytest

from app.core.errors import ToolError
from app.small_model.code_blocks import code_in


@pytest.mark.parametrize("path", ["Main.kt", "a.yaml", "Dockerfile", "a.py", "README.md"])
def test_a_rewrite_is_the_first_block_alone(path):
    assert code_in("Here:\n```x\none\n```\nRun it with:\n```sh\nmake\n```\nDone.", path) == "one\n"


def test_a_document_keeps_its_own_blocks_or_is_refused():
    text = "# Use\n```sh\nmake\n```\nThat is all.\n"
    assert code_in(f"```markdown\n{text}```\nDone.", "a.md") == text
    bare = text.replace("```sh", "```")
    assert code_in(f"````\n{bare}````\nDone.", "a.md") == bare
    with pytest.raises(ToolError, match="four backticks"):
        code_in(f"```\n{bare}```", "a.md")
