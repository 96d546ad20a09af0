import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say, say_notes


@click.command("check")
@json_option
def command(as_json: bool) -> None:
    """List the notes and handbook lines that are in doubt.

    A note is stale when its code has left the project, its commit was reverted, or its branch is not in this checkout.
    It is doubted when its remedy has failed, a commit may have finished it, or a newer instruction is on its subject.
    Rules and decisions on the same subject are listed in pairs, for you to compare. /tidy has your agent do that.

    \b
    Example:
      dotmem check
    """
    from dotmem.operations.move import worth_moving
    from dotmem.project.announcement import suggest_moving
    from dotmem.recall.check import doubtful

    with workspace_here() as workspace:
        notes = doubtful(workspace)
        current = [note for catalog in workspace.library.of_rules for note in catalog.current()]
        in_other_projects = worth_moving(workspace.project, current)
    say_notes(notes, "The code bears out every note, and no two are on the same subject.", as_json=as_json)
    for note in in_other_projects:
        say(suggest_moving(note.id), err=True)
