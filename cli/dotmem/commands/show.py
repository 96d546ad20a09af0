import click

from dotmem.commands.common import json_option, memory_here
from dotmem.commands.output import say, say_json


@click.command("show")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def command(ids: tuple[str, ...], as_json: bool) -> None:
    """Print whole notes. Any unique start of an id will do.

    \b
    Example:
      dotmem show m7k2 x3fa
    """
    from dotmem.recall import present

    with memory_here() as memory:
        notes = [memory.get(name) for name in ids]
    if as_json:
        say_json([{**note.extra, **present.as_json(note), "body": note.body} for note in notes])
        return
    for place, note in enumerate(notes):
        title, *details = present.whole(note._replace(body="")).split("\n")
        say("\n" if place else "", (title.removeprefix("## "), "bold"))
        for line in (*details, f"file: .memory/{note.summary_path or note.path}"):
            say((line, "red" if line.startswith("[") else "dim"))
        if note.body:
            say(f"\n{note.body}")
