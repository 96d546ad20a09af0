import click

from dotmem.commands.common import json_option, workspace_here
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
    from dotmem.recall.search import fetch

    with workspace_here() as workspace:
        notes = fetch(workspace, list(ids))
    if as_json:
        say_json([entry.extra | present.as_json(entry) | {"body": body} for entry, body in notes])
        return
    for place, (entry, body) in enumerate(notes):
        title, *details = present.whole(entry, "").split("\n")
        say("\n" if place else "", (title.removeprefix("## "), "bold"))
        for line in (*details, f"file: .memory/{entry.summary_path or entry.path}"):
            say((line, "red" if line.startswith("[") else "dim"))
        if body:
            say(f"\n{body}")
