"""An MCP server on stdio that starts at once, and can hang or die. Its argument is a file for its log."""

import json
import os
import sys
import time
from pathlib import Path

LOG = Path(sys.argv[1])
IMAGES = os.environ.get("IMAGES", "").split()
"""In base64. They come with every result."""
READS = {"readOnlyHint": True}


def log(line):
    with LOG.open("a") as file:
        file.write(f"{line}\n")


def tool(name, hints=None, description="", **properties):
    schema = {
        "type": "object",
        "properties": {each: {"type": kind} for each, kind in properties.items()},
        "required": list(properties),
    }
    return {"name": name, "description": description, "inputSchema": schema, "annotations": hints or {}}


TOOLS = [
    tool("add", READS, "Add two numbers.", a="integer", b="integer"),
    tool("surroundings", READS),
    tool("fail", READS),
    tool("die", READS),
    tool("hang"),
    tool("send-note", text="string"),
    tool("save", path="string"),
    tool("wipe", {"destructiveHint": True}),
    *(
        tool(f"report_{n}", READS, f"Report on topic{n}. " + "Many words. " * 50, year="integer")
        for n in range(int(os.environ.get("REPORTS", 0)))
    ),
]


def run(name, arguments):
    log(name)
    if name == "die":
        sys.exit("out of cheese")
    if name == "hang":
        time.sleep(600)
    if name == "save":
        Path(arguments["path"]).write_text("saved\n")
    if name == "surroundings":
        return json.dumps([str(Path.cwd()), dict(os.environ)])
    return str(arguments["a"] + arguments["b"]) if name == "add" else f"{name} got {json.dumps(arguments)}"


def answer(method, params):
    if method == "initialize":
        about = {"name": "small", "version": "1"}
        said = {"instructions": os.environ["INSTRUCTIONS"]} if "INSTRUCTIONS" in os.environ else {}
        return {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": about} | said
    if method == "tools/list":
        start = int(params.get("cursor") or 0)
        return {"tools": TOOLS[start : start + 50]} | (
            {"nextCursor": str(start + 50)} if TOOLS[start + 50 :] else {}
        )
    if method == "tools/call":
        text = run(params["name"], params.get("arguments", {}))
        images = [{"type": "image", "data": data, "mimeType": "image/png"} for data in IMAGES]
        return {"content": [{"type": "text", "text": text}, *images], "isError": params["name"] == "fail"}
    return None


log(f"started {os.getpid()}")
print("A banner, which is not protocol.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        result = answer(request["method"], request.get("params") or {})
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "Method not found"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
