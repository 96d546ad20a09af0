import click

from dotmem.commands.common import memory_here
from dotmem.commands.output import say_note


@click.command("done")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@click.option("--dropped", is_flag=True, help="Close it as something that will not be done.")
def command(ids: tuple[str, ...], dropped: bool) -> None:
    """Close items of open work.

    \b
    Example:
      dotmem done m7k2
    """
    with memory_here() as memory:
        for name in ids:
            say_note(memory.done(name, dropped=dropped), "Closed ")
