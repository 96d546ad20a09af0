import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say, say_notes


@click.command("check")
@json_option
def command(as_json: bool) -> None:
    """List notes that are stale, disputed or contradictory.

    A note is stale when its file or identifier is gone, its commit was reverted, or its branch is not in this checkout.
    Rules and decisions that contradict each other are listed in pairs.

    \b
    Example:
      dotmem check
    """
    from dotmem.operations.personal import worth_moving
    from dotmem.project.announcement import suggest_moving
    from dotmem.recall.check import doubtful

    with workspace_here() as workspace:
        notes = doubtful(workspace)
        in_other_projects = worth_moving(workspace.project, workspace.catalog.current())
    say_notes(notes, "The code bears out every note, and none contradicts another.", as_json=as_json)
    for note in in_other_projects:
        say(suggest_moving(note.id), err=True)
