"""The SDK's server with a tool that waits until it is cancelled. Run on stdio, its argument is its log."""

import os
import sys
from pathlib import Path

import anyio
from mcp.server.mcpserver import MCPServer
from mcp.types import ToolAnnotations


def patient_server(log):
    sdk, reads = MCPServer("patient"), ToolAnnotations(read_only_hint=True)

    @sdk.tool(annotations=reads)
    async def wait() -> str:
        log.write_text(f"waiting in {os.getpid()}")
        try:
            await anyio.sleep_forever()
        finally:
            log.write_text(log.read_text().replace("waiting", "cancelled"))

    @sdk.tool(annotations=reads)
    async def state() -> str:
        with anyio.move_on_after(5):
            while "waiting" in log.read_text():
                await anyio.sleep(0.02)
        return f"{log.read_text()}, asked in {os.getpid()}"

    return sdk


if __name__ == "__main__":
    patient_server(Path(sys.argv[1])).run()
