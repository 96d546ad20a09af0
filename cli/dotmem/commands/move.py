import click

from dotmem.commands.common import workspace_here
from dotmem.commands.output import say, say_note


@click.command("move")
@click.argument("name", metavar="ID")
@click.option("--personal", is_flag=True, help="Into your personal memory, for all your projects.")
@click.option("--project", is_flag=True, help="Into this project's memory, which the team shares.")
def command(name: str, personal: bool, project: bool) -> None:
    """Move a note between this project and personal memory.

    The note gets a new id. A teammate's note, or a file of Claude Code's auto memory, is copied.

    \b
    Examples:
      dotmem move m7k2 --personal
      dotmem move x3fa --project
    """
    from dotmem.operations.personal import move

    if personal == project:
        raise click.UsageError("Give either --personal or --project.")
    with workspace_here() as workspace:
        note, original, was_shared, _ = move(workspace, name, to_personal=personal)
        is_copy = workspace.library.holding(original).get(original.id) is not None
    say_note(note, "Copied to " if is_copy else "Moved to ")
    if was_shared and not is_copy:
        say(f"The team's remote has it in its history. `dotmem forget {original.id} --purge` erases it there too.")
