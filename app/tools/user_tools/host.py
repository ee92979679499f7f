"""Loads one file of a user's tools, in a process of its own: `host.py FILE EXCHANGE`.

EXCHANGE holds the request, and is replaced by the reply. This is a script, and imports nothing of ours.
"""

import asyncio
import inspect
import json
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import TypeAdapter, ValidationError, validate_call
from pydantic_core import to_jsonable_python

Function = Callable[..., Any]


def load(path: Path) -> dict[str, Function]:
    # Compiled from the source, because that, and not some bytecode beside it, is what the user trusted.
    module = sys.modules["user_tools"] = ModuleType("user_tools")
    module.__file__ = str(path)
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return {
        name: value
        for name, value in vars(module).items()
        if inspect.isfunction(value) and value.__module__ == module.__name__ and not name.startswith("_")
    }


def describe(name: str, function: Any) -> dict[str, Any]:
    for each in inspect.signature(function).parameters.values():
        if each.kind not in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY):
            return {"name": name, "problem": f"its parameter {each.name} cannot be given by name"}
        if each.annotation is each.empty:
            return {"name": name, "problem": f"its parameter {each.name} has no type"}
    try:
        parameters = TypeAdapter(function).json_schema()
    except Exception as error:
        return {"name": name, "problem": f"its types have no JSON form ({str(error).partition('. ')[0]})"}
    read_only = getattr(function, "read_only", False) is True
    return {"name": name, "doc": inspect.getdoc(function), "parameters": parameters, "read_only": read_only}


def call(function: Function, arguments: dict[str, Any]) -> str:
    result = validate_call(function)(**arguments)
    if inspect.iscoroutine(result):
        result = asyncio.run(result)
    if result is None or isinstance(result, str):
        return result or ""
    return json.dumps(to_jsonable_python(result, fallback=str), ensure_ascii=False)


def explain(error: Exception, path: Path) -> str:
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    if isinstance(error, ValidationError) and not lines:
        problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg'].lower()}" for each in error.errors())
        return f"Wrong arguments: {'; '.join(problems)}"
    return f"{type(error).__name__}: {error}" + (f" ({path.name}, line {lines[-1]})" if lines else "")


def main(path: Path, exchange: Path) -> None:
    request = json.loads(exchange.read_bytes())
    reply: dict[str, Any]
    try:
        functions = load(path)
        if "name" in request:
            reply = {"result": call(functions[request["name"]], request["arguments"])}
        else:
            reply = {"result": [describe(name, function) for name, function in functions.items()]}
    except Exception as error:
        reply = {"error": explain(error, path)}
    exchange.write_text(json.dumps(reply))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
