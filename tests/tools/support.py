import json
import sys
from pathlib import Path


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


def fixed_size(request):
    return len(request["messages"][0]["content"] + json.dumps(request.get("tools", "")))
