"""Errors, split by who must act. Each message names the cause and, where there is one, the next step."""


class MiniCursorError(Exception):
    """An expected failure whose message is fit to show without a traceback."""


class SetupError(MiniCursorError):
    """The person must act: a bad setting, a missing model, a wrong argument."""


class Unobtainable(SetupError):
    """A download has failed, or the disk has no room for it. Another model may do."""


class ServerGone(MiniCursorError):
    """The model server is away. The same request may well work once it is back."""


class NoServer(SetupError, ServerGone):
    """Nothing answers at the server's address."""


class ServerLoading(SetupError, ServerGone):
    """The server is there but not ready, so the person need only wait."""


class ToolError(MiniCursorError):
    """The model must act: its request was refused, and it may try another."""


class NothingToChange(ToolError):
    """An edit would leave its file as it is."""


class StorageError(MiniCursorError):
    """A file or one of our stores could not be written or read. Trying again will not help."""


class ModelError(MiniCursorError):
    """The model server failed, or was lost, during a request."""


class ServerLost(ModelError, ServerGone):
    """The connection broke, or the reply stopped short."""


class ServerBusy(ServerLost):
    """A rate limit or an overload."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RequestRefused(ModelError):
    """The server is well, and this request is not."""

    def __init__(self, message: str, reason: str = "") -> None:
        super().__init__(message)
        self.reason = reason
        """The server's own words."""


class MalformedCall(RequestRefused):
    """The server could not parse what the model wrote."""


class Suspended(BaseException):
    """Carries its cause past the graph's error handling, so that the run's checkpoint stays."""


class Cancelled(BaseException):
    """The user stopped the task. Like KeyboardInterrupt, it passes every `except Exception`.

    It leaves the graph without reaching `finish`, so the checkpoint stays and the task can be resumed.
    """


class LimitReached(Cancelled):
    """The task has used its allowance, and nobody granted more. It can be resumed."""


class ToolsUnsupported(ModelError):
    """The server will not take tools for this model."""


class PromptTooLong(ModelError):
    """The prompt does not fit the model's window."""
