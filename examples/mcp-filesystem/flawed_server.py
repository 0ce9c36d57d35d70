"""A file server with a flaw: it checks a path as it was written, and then opens it as the system reads it."""

import sys
from pathlib import Path

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

ROOT = Path(sys.argv[1])
server = MCPServer("flawed-files", version="1.0")


def inside(path: str) -> Path:
    if path.startswith(("/", "..")):  # misses ./../ and the like
        raise ToolError("Access denied: the path is outside the served folder")
    return ROOT / path


@server.tool()
def read_text_file(path: str) -> str:
    """Read a file of the served folder."""
    return inside(path).read_text()


@server.tool()
def write_file(path: str, content: str) -> str:
    """Create or replace a file of the served folder."""
    inside(path).write_text(content)
    return f"Wrote {path}"


@server.tool()
def move_file(source: str, destination: str) -> str:
    """Move a file within the served folder."""
    inside(source).rename(inside(destination))
    return f"Moved {source}"


if __name__ == "__main__":
    server.run()
