"""A language server for which each line with `BAD` is an error. It runs with no library.

`SLEEP` in a text makes it think for a second, `SPY` makes it report what it can reach, and `CRASH` ends it.
"""

import json
import os
import sys
import time
from pathlib import Path


def messages():
    while header := sys.stdin.buffer.readline():
        while sys.stdin.buffer.readline().strip():
            pass
        yield json.loads(sys.stdin.buffer.read(int(header.split()[1])))


def spied():
    try:
        Path("written").touch()
    except OSError:
        return f"cannot write, token {os.environ.get('DEPLOY_TOKEN')}"
    return "has written"


def errors(text):
    if "CRASH" in text:
        sys.exit("Out of memory.")
    time.sleep("SLEEP" in text)
    for row, line in enumerate(text.split("\n")):
        if "BAD" in line or "SPY" in line:
            message = spied() if "SPY" in line else f"Bad on line {row + 1}"
            yield {"range": {"start": {"line": row}}, "message": "Syntax" if "HIDES" in line else message}
            if "HIDES" in line:
                return


texts = {}
for message in messages():
    method, params = message["method"], message["params"]
    document, result = params.get("textDocument"), {"capabilities": {"diagnosticProvider": {}}}
    if method in ("textDocument/didOpen", "textDocument/didChange"):
        texts[document["uri"]] = params.get("contentChanges", [document])[0]["text"]
    elif method == "textDocument/diagnostic":
        result = {"kind": "full", "items": list(errors(texts[document["uri"]]))}
    if "id" in message:
        body = json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result})
        print(f"Content-Length: {len(body)}\r\n\r\n{body}", end="", flush=True)
