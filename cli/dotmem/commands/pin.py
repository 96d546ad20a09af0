import click

from dotmem.commands.common import memory_here
from dotmem.commands.output import say_entry


@click.command("pin")
@click.argument("name", metavar="ID")
@click.option("--off", is_flag=True, help="Unpin it.")
def command(name: str, off: bool) -> None:
    """Put a note first in every session, and never age it.

    \b
    Example:
      dotmem pin m7k2
    """
    from dotmem.workflows.curate import pin

    with memory_here() as memory:
        say_entry(pin(memory, name, not off), "Unpinned " if off else "Pinned ")
