import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say_notes


@click.command("todo")
@json_option
def command(as_json: bool) -> None:
    """List the open work.

    `dotmem remember "TODO: ..."` adds an item, and `dotmem done ID` closes one.

    \b
    Example:
      dotmem todo
    """
    with memory_here() as memory:
        notes = memory.todo()
    say_notes(notes, "Nothing is open.", as_json=as_json)
