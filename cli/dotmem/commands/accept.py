import click

from dotmem.commands.common import chosen_scope, json_option, limit_options, memory_here
from dotmem.commands.output import say, say_json, say_note


@click.command("accept")
@click.argument("name", metavar="ID")
@click.argument("words", nargs=-1)
@click.option("--project", is_flag=True, help="As a rule of this project, which the team shares.")
@click.option("--personal", is_flag=True, help="As a rule for all your projects.")
@limit_options
@json_option
def command(
    name: str,
    words: tuple[str, ...],
    project: bool,
    personal: bool,
    paths: tuple[str, ...],
    branch: str,
    until: str,
    as_json: bool,
) -> None:
    """Make a suggestion a rule, in your own words if you give any.

    Unless you say otherwise it is private: yours, in this project only. A how-to becomes a lesson.

    \b
    Examples:
      dotmem accept m7k2
      dotmem accept m7k2 "Add a test with every fix"
      dotmem accept m7k2 --project --path billing
    """
    from dotmem.project.announcement import how_to_share
    from dotmem.recall.present import as_json as described

    scope = chosen_scope(project=project, personal=personal) or "private"
    with memory_here() as memory:
        note = memory.accept(name, words=" ".join(words), scope=scope, paths=paths, branch=branch, until=until)
    if as_json:
        say_json(described(note))
        return
    say_note(note, "Saved ")
    if note.is_private:
        say(f"It is private. {how_to_share(note.id)}.")
