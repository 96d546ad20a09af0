import click

from dotmem.commands.common import workspace_here
from dotmem.commands.output import say
from dotmem.text import count


@click.command("reindex")
def command() -> None:
    """Rebuild the cache from the files and their history.

    \b
    Example:
      dotmem reindex
    """
    with workspace_here() as workspace:
        workspace.rebuild()
        say(f"Indexed {count(len(workspace.catalog.ids()), 'note')}.")
