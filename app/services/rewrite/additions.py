"""Adds a reply's new definitions to a file. Those that the model merely repeated are left out."""

from ...core.errors import ToolError
from ...project.syntax import Definition, definitions, language_of


def appended(path: str, text: str, added: str) -> str:
    top = [each for each in definitions(path, added) if not each.depth]
    fresh = _fresh(path, text, added, top)
    gap = "\n\n\n" if language_of(path) == "python" else "\n\n"
    above = added.split("\n")[: top[0].start_line - 1] if top else []
    lead = "\n".join(line for line in above if line.strip() and line not in text)
    return gap.join(filter(None, [text.rstrip("\n"), lead, *(fresh or [added.rstrip("\n")])])) + "\n"


def with_methods(path: str, text: str, owner: Definition, reply: str) -> str:
    """`reply` holds the class again, with more methods at its end."""
    methods = [each for each in definitions(path, reply) if each.name.rpartition(".")[0] == owner.name]
    lines = text.split("\n")
    blocks = ["\n".join(lines[: owner.end_line]), *_fresh(path, text, reply, methods)]
    return "\n".join(["\n\n".join(blocks), *lines[owner.end_line :]])


def is_only_additions(path: str, text: str, reply: str) -> bool:
    """Asked for a whole file, a weak model may give only what is new."""
    old, new = ({each.name for each in definitions(path, code) if not each.depth} for code in (text, reply))
    return bool(old and new) and old.isdisjoint(new)


def _fresh(path: str, text: str, reply: str, found: list[Definition]) -> list[str]:
    taken = {each.name for each in definitions(path, text)}
    fresh = [each.code_in(reply) for each in found if each.name not in taken]
    if found and not fresh:
        raise ToolError(f"The reply defines nothing that {path} does not have already.")
    return fresh
