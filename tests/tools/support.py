import json
import sys
from pathlib import Path

from app.core.tokens import estimate_tokens
from app.tools.registry import PUBLIC

OFFLINE = {name: tool for name, tool in PUBLIC.items() if tool.effect != "reaches_out"}
SCHEMAS = [tool.schema for tool in OFFLINE.values()]


class SmallServer:
    def __init__(self, log):
        self.log = log

    def entry(self, **variables):
        script = str(Path(__file__).with_name("small_server.py"))
        return {"command": sys.executable, "args": ["-S", script, str(self.log)], "env": variables}

    def _lines(self):
        return self.log.read_text().splitlines() if self.log.exists() else []

    @property
    def calls(self):
        return [line for line in self._lines() if not line.startswith("started")]

    @property
    def starts(self):
        return [int(line.split()[1]) for line in self._lines() if line.startswith("started")]


def names_in(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def share_of_tools(request):
    """How much of the window the schemas fill."""
    return estimate_tokens(json.dumps(request["tools"])) / request["options"]["num_ctx"]
