import click

from dotmem.commands.common import workspace_holding
from dotmem.commands.output import say, say_note


@click.command("restore")
@click.argument("name", metavar="[ID]", default="")
@click.option("--session", default="", metavar="ID", help="Bring back a forgotten session, with its notes.")
def command(name: str, session: str) -> None:
    """Bring back what was forgotten, deleted or aged, for good.

    \b
    Example:
      dotmem restore m7k2
    """
    from dotmem.operations import forget_lines, forget_source, hide
    from dotmem.operations.restore import restore

    if bool(name) == bool(session):
        raise click.UsageError("Give either an ID or --session ID.")
    with workspace_holding(name) as workspace:
        if record := hide.unhide(workspace, name):
            say_note(record, "Restored ")
            return
        if lines := forget_lines.restore(workspace, name):
            for line in lines:
                say_note(line, "Restored ")
            return
        source = (
            forget_source.find_session(workspace, session) if session else forget_source.find_passage(workspace, name)
        )
        if source:
            notes = forget_source.restore_source(workspace, source.id)
            say(f"Restored session {source.session}" if session else f"Restored {source.id}")
        else:
            notes = [restore(workspace, name)]
    for note in notes:
        say_note(note, "Restored ")
