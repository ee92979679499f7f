"""A model sees placeholders where a file holds secrets. An edit has the real bytes put back."""

from ...core.errors import ToolError
from ...core.secrets import PLACEHOLDER, placeholder, secrets_in


def revealed(path: str, text: str, given: str) -> str:
    """`given`, with each placeholder replaced by the secret that it stands for in this file's `text`."""
    marks = [mark for mark in dict.fromkeys(PLACEHOLDER.findall(given)) if mark not in text]
    # Read as any text, the file has every secret that a command's output may have hidden too.
    secrets = (
        {placeholder(each): each for each in (*secrets_in(text), *secrets_in(text, path))} if marks else {}
    )
    for mark in marks:
        if mark not in secrets:
            raise ToolError(
                f"{mark} stands for a secret that {path} does not hold. Only the user can copy a secret."
            )
        given = given.replace(mark, secrets[mark])
    return given


def require_secrets_kept(path: str, before: str, after: str) -> None:
    """For a rewrite, in which a model may drop or make up a value that it could not see."""
    if lost := next((secret for secret in secrets_in(before, path) if secret not in after), None):
        raise ToolError(
            f"That would lose the secret in {path} that is shown as {placeholder(lost)}. Keep that word. "
            "To remove the secret, quote it in replace_in_file."
        )
