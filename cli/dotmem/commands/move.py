import click

from dotmem.commands.common import chosen_scope, workspace_here
from dotmem.commands.output import say, say_note


@click.command("move")
@click.argument("name", metavar="ID")
@click.option("--project", is_flag=True, help="Into this project's memory, which the team shares.")
@click.option("--private", is_flag=True, help="Into your personal memory, for this project only.")
@click.option("--personal", is_flag=True, help="Into your personal memory, for all your projects.")
def command(name: str, project: bool, private: bool, personal: bool) -> None:
    """Share a note, or make it private or personal.

    The note gets a new id. A teammate's note, or a file of Claude Code's auto memory, is copied.

    \b
    Examples:
      dotmem move x3fa --project
      dotmem move m7k2 --private
      dotmem move m7k2 --personal
    """
    from dotmem.operations.move import move

    scope = chosen_scope(project=project, private=private, personal=personal)
    if not scope:
        raise click.UsageError("Give one of --project, --private and --personal.")
    with workspace_here() as workspace:
        note, original, was_shared, _ = move(workspace, name, scope)
        is_copy = workspace.library.holding(original).get(original.id) is not None
        staying = [] if is_copy else workspace.library.handbook.citing([original.id])
    say_note(note, "Copied to " if is_copy else "Moved to ")
    for line in staying:
        say(f"A person reworded its line, which the team still gets: {line.body} (`dotmem forget {line.id}` drops it)")
    if was_shared and not is_copy:
        say(f"The team's remote has it in its history. `dotmem forget {original.id} --purge` erases it there too.")
