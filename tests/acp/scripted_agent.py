"""An ACP agent that plays a script, with no SDK: scripted_agent.py SCRIPT.json LOG.jsonl

The script maps a method to a list of turns. A turn is a list of steps, and the last is the response.
"""

import json
import sys
from pathlib import Path

script = json.loads(Path(sys.argv[1]).read_text())


def send(message):
    print(json.dumps({"jsonrpc": "2.0"} | message), flush=True)


def hear():
    line = sys.stdin.readline() or sys.exit()
    with Path(sys.argv[2]).open("a") as log:
        log.write(line)
    return json.loads(line)


def play(step, request):
    if "print" in step:
        print(step["print"], file=sys.stderr, flush=True)
        print(step["print"], flush=True)
    elif "exit" in step:
        sys.exit(step["exit"])
    elif "await" in step:
        while hear().get("method") != step["await"]:
            continue
    elif "method" in step:
        send(step)
        while "id" in step and hear().get("id") != step["id"]:
            continue
    else:
        send({"id": request["id"]} | step)


while request := hear():
    for step in script[request["method"]].pop(0):
        play(step, request)
