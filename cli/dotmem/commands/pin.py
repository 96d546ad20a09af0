import click

from dotmem.commands.common import workspace_holding
from dotmem.commands.output import say_note


@click.command("pin")
@click.argument("name", metavar="ID")
@click.option("--off", is_flag=True, help="Unpin it.")
def command(name: str, off: bool) -> None:
    """Put a note first in every session, and never age it.

    \b
    Example:
      dotmem pin m7k2
    """
    from dotmem.operations.curate import pin

    with workspace_holding(name) as workspace:
        say_note(pin(workspace, name, not off), "Unpinned " if off else "Pinned ")
