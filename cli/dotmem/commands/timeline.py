import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say, say_json, say_note


@click.command("timeline")
@click.argument("anchors", nargs=-1, metavar="[ID|DATE]...")
@click.option("--query", default="", metavar="TEXT", help="Centre on the best match for this.")
@click.option("--before", default=3, type=click.IntRange(0), metavar="N", help="Notes before each anchor (3).")
@click.option("--after", default=3, type=click.IntRange(0), metavar="N", help="Notes after it (3).")
@json_option
def command(anchors: tuple[str, ...], query: str, before: int, after: int, as_json: bool) -> None:
    """Show what happened around a note or a date.

    \b
    Examples:
      dotmem timeline m7k2
      dotmem timeline --query "pool leak" --before 5
    """
    from dotmem.recall.present import as_json as described

    with memory_here() as memory:
        notes, marked = memory.timeline(*anchors, query=query, before=before, after=after)
    if as_json:
        say_json([described(note) | {"anchor": note.id in marked} for note in notes])
        return
    for note in notes:
        say_note(note, "* " if note.id in marked else "  ")
    if not notes:
        say("Memory holds nothing on that.", err=True)
