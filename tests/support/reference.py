"""Writes docs/commands.md and the plugin's list of tools from the program. A test checks that both are current."""

import json
from pathlib import Path

import click

from dotmem import settings
from dotmem.commands.main import GROUPS, cli
from dotmem.mcp.server import listed_tools
from dotmem.mcp.tools import TOOLS, schema

PAGE = Path(__file__).parents[2] / "docs/commands.md"
TOOL_LIST = Path(__file__).parents[2] / "templates/plugin/mcp-tools.json"
INTRODUCTION = """# Commands and settings

`dotmem COMMAND --help` has each command's options and examples, and most commands that print data take `--json`.
`dotmem -C FOLDER COMMAND` runs as if started there. Colour is left out in pipes and under `NO_COLOR`."""
SETTINGS = """## Settings

`dotmem config NAME VALUE` writes `~/.config/dotmem/config.toml`, and with `--project` a section for this project.
`DOTMEM_<NAME>` overrides both."""
EXIT_CODES = {
    0: "Success, also when a search finds nothing",
    1: "A failure that has no code of its own, or a problem that `doctor` found",
    2: "Bad arguments, settings or input",
    3: "No memory is turned on here",
    4: "No such note",
    5: "Busy: another writer, an unfinished git operation, or a file that changed meanwhile",
    6: "The remote failed",
    7: "The store is in a newer format",
    70: "A bug",
}


def table(header, rows):
    lines = (
        " | ".join(str(cell).replace("|", "\\|") for cell in row) for row in (header, ["---"] * len(header), *rows)
    )
    return "\n".join(f"| {line} |" for line in lines)


def command_row(name):
    context = click.Context(cli, **cli.context_settings)  # Click keeps the first help option that a command is given.
    command = cli.get_command(context, name)
    usage = " ".join([name, *command.collect_usage_pieces(context)[1:]])
    return f"`{usage}`", command.get_short_help_str(200)


def render():
    commands = (command_row(name) for names in GROUPS.values() for name in names)
    parts = [INTRODUCTION, table(["Command", "Does"], commands)]
    defaults = (
        (f"`{name}`", f"`{json.dumps(getattr(settings.Settings, name))}`", text) for name, text in settings.HELP.items()
    )
    tools = (
        (f"`{name}`", tool.__doc__, ", ".join(f"`{key}`" for key in schema(tool)["properties"]))
        for name, tool in TOOLS.items()
    )
    parts += [SETTINGS, table(["Name", "Default", "Meaning"], defaults)]
    parts += ["## MCP tools", table(["Tool", "Does", "Parameters"], tools)]
    parts += ["## Exit codes", table(["Code", "Meaning"], EXIT_CODES.items())]
    return "\n\n".join(parts) + "\n"


def tool_list():
    lines = (tool.model_dump_json(by_alias=True, exclude_none=True) for tool in listed_tools())
    return "[\n" + ",\n".join(lines) + "\n]\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
    TOOL_LIST.write_text(tool_list(), encoding="utf-8")
