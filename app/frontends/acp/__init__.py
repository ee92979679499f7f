"""The Agent Client Protocol, both ways: `agent` serves an editor, and `client` drives another agent."""

NAME = "mini-cursor"
YES = "mini-cursor/yes"
"""In the `_meta` of session/new: approve in advance just what `--yes` covers."""
STATUS = "mini-cursor/status"
"""In the `_meta` of a prompt's response: how the run ended."""
FEEDBACK = "feedback"
"""ACP's answers hold no text. This option ends the turn, and the next prompt answers the question."""
