import click

from dotmem.commands.common import author_option, json_option, memory_here
from dotmem.commands.output import say_notes
from dotmem.project import authors


@click.command("todo")
@author_option
@click.option("--all", "everyones", is_flag=True, help="Your teammates' too.")
@json_option
def command(author: str, everyones: bool, as_json: bool) -> None:
    """List your open work.

    `dotmem remember "TODO: ..."` adds an item, and `dotmem done ID` closes one.

    \b
    Example:
      dotmem todo
    """
    with memory_here() as memory:
        notes = memory.todo(author or ("" if everyones else authors.ME))
    say_notes(notes, "Nothing is open.", as_json=as_json)
