import click

from dotmem.commands.common import json_option, workspace_here
from dotmem.commands.output import say_notes


@click.command("reflect")
@click.argument("revisions", nargs=-1, metavar="[RANGE]")
@click.option("--after-commit", is_flag=True, hidden=True)
@json_option
def command(revisions: tuple[str, ...], after_commit: bool, as_json: bool) -> None:
    """Look for lessons in commits (the last ten by default).

    \b
    Examples:
      dotmem reflect
      dotmem reflect main..HEAD
    """
    from dotmem.operations import reflect

    with workspace_here() as workspace:
        if after_commit:
            reflect.after_commit(workspace, revisions[0])
            return
        notes = [workspace.catalog.resolve(note.id) for note in reflect.reflect(workspace, revisions)]
    say_notes(notes, "No new lessons in that work.", as_json=as_json)
