import click

from dotmem.commands.common import memory_here
from dotmem.commands.output import say_entry


@click.command("restore")
@click.argument("name", metavar="ID")
def command(name: str) -> None:
    """Bring back a forgotten, deleted or aged note, for good.

    \b
    Example:
      dotmem restore m7k2
    """
    from dotmem.workflows.restore import restore

    with memory_here() as memory:
        say_entry(restore(memory, name), "Restored ")
