import click

from dotmem.commands.common import workspace_here
from dotmem.commands.output import say_note


@click.command("restore")
@click.argument("name", metavar="ID")
def command(name: str) -> None:
    """Bring back a forgotten, deleted or aged note, for good.

    \b
    Example:
      dotmem restore m7k2
    """
    from dotmem.operations.restore import restore

    with workspace_here() as workspace:
        say_note(restore(workspace, name), "Restored ")
