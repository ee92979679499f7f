"""Gives routes and calls the titles that they have in the terminal. The log does not store them."""

from ...core.titles import ROUTE_TITLES, call_title
from ...session import Record


class Titling:
    """Takes one conversation's records, in order."""

    def __init__(self) -> None:
        self._call: Record | None = None
        self._diffs: list[str] = []

    def titled(self, record: Record) -> Record:
        """The end of a call that changed files has the title again, with the lines counted."""
        match record["type"]:
            case "route":
                return record | {"title": ROUTE_TITLES[record["task_type"]]}
            case "tool_call":
                self._call, self._diffs = record, []
                return record | {"title": call_title(record["name"], record["arguments"])}
            case "diff":
                self._diffs.append(record["diff"])
            case "tool_result" | "tool_error" if self._call and self._call["id"] == record["id"]:
                if self._diffs:
                    title = call_title(self._call["name"], self._call["arguments"], self._diffs)
                    return record | {"title": title}
        return record
