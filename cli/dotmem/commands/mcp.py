import os

import click


@click.command("mcp")
def command() -> None:
    """Serve memory to an agent over MCP, on stdio.

    \b
    Example:
      dotmem -C ~/shop mcp
    """
    from dotmem.mcp.server import serve

    serve(os.getcwd())
