"""The user's own commands, and the conversation's background processes."""

from typing import TYPE_CHECKING

from ..core.errors import SetupError
from ..core.scope import entered
from ..core.secrets import PLACEHOLDER
from ..project.known_secrets import hide_output
from .base import SessionBase

if TYPE_CHECKING:
    from ..project.shell.background import Process

MAX_OUTPUT_BYTES = 10_000_000
"""Of the output that the user shows the model, before it is cut."""
_OUTPUT_TOKENS = 8000


class Shell(SessionBase):
    def show_output(self, output: str) -> str:
        """The model sees it with the next task. Returns it as it is kept: cut short, and without secrets."""
        from ..core.output import essentials
        from ..project.shell.capture import readable

        clean = hide_output(readable(output.encode(errors="replace")), self.root)
        self.conversation.append({"type": "output", "content": (kept := essentials(clean, _OUTPUT_TOKENS))})
        return kept

    def run_command(self, command: str) -> str:
        """The user's own, so with no question or sandbox. Its output goes to `show_output`."""
        from ..project.shell import run_command
        from ..project.shell.background import background_of, in_background
        from ..project.shell.environment import withheld_variables

        if not command.strip():
            raise SetupError("Give a command, as in /run git status.")
        if mark := PLACEHOLDER.search(command):
            raise SetupError(f"{mark[0]} only stands for a secret. Type the real value in its place.")
        self._cancel.clear()
        with entered(self._scope()) as scope:
            scope.cancel, seconds = self._cancel, scope.settings.check_timeout
            if lasting := in_background(command):
                started = background_of(self.conversation.id).start(
                    lasting, self.root, scope.settings, sandbox=False, variables=withheld_variables()
                )
                started.settle()
                return self.show_output(f"$ {command}\n{started.news()}")
            ran = run_command(
                command,
                self.root,
                scope.settings,
                timeout=seconds,
                sandbox=False,
                variables=withheld_variables(),
                max_output=MAX_OUTPUT_BYTES,
            )
            return self.show_output(f"$ {command}\n{ran.text_for_model(self.root)}")

    def processes(self) -> "list[Process]":
        from ..project.shell.background import background_of

        return list(background_of(self.conversation.id).processes.values())

    def process(self, number: int) -> "Process":
        from ..project.shell.background import background_of

        return background_of(self.conversation.id).process(number)
