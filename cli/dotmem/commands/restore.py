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
    from dotmem.operations import by_name, forget_source

    if bool(name) == bool(session):
        raise click.UsageError("Give either an ID or --session ID.")
    with workspace_holding(name) as workspace:
        if session:
            source = forget_source.find_session(workspace, session)
            restored = by_name.Restored(f"session {source.session}", forget_source.restore_source(workspace, source.id))
        else:
            restored = by_name.restore(workspace, name)
    if restored.id not in [entry.id for entry in restored.entries]:
        say(f"Restored {restored.id}")
    for entry in restored.entries:
        say_note(entry, "Restored ")
