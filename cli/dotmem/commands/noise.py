import click

from dotmem.commands.common import workspace_here
from dotmem.commands.output import say


@click.command("noise")
@click.argument("name", metavar="ID")
@click.option("--off", is_flag=True, help="Take the mark off.")
def command(name: str, off: bool) -> None:
    """Keep a note or a passage out of your reminders and briefings.

    Search still finds it, and your teammates are still told of it.

    \b
    Example:
      dotmem noise m7k2
    """
    from dotmem.operations import noise

    with workspace_here() as workspace:
        say(noise.mark(workspace, name, is_noise=not off))
