import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say_notes


@click.command("check")
@json_option
def command(as_json: bool) -> None:
    """List notes that are stale or disputed.

    A note is stale when its file or identifier is gone, its commit was reverted, or its branch is not in this checkout.

    \b
    Example:
      dotmem check
    """
    from dotmem.recall.staleness import stale_or_disputed

    with workspace_here() as workspace:
        notes = stale_or_disputed(workspace.project, workspace.catalog.current())
    say_notes(notes, "The code bears out every note.", as_json=as_json)
