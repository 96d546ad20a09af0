import sys

import click

from dotmem.commands.common import json_option, list_option, memory_here
from dotmem.commands.output import say, say_json, say_note
from dotmem.text import decode


@click.command("remember")
@click.argument("text", nargs=-1, required=True)
@click.option("--title", default="", help="Instead of the first sentence.")
@click.option("--type", "kind", default="", metavar="TYPE", help="Such as lesson or decision (discovery).")
@list_option("--concept", "concepts", metavar="NAME", help="A subject that it belongs to.")
@list_option("--file", "files", metavar="PATH", help="A file that it is about.")
@list_option("--supersedes", metavar="ID", help="A note that it reverses.")
@click.option("--pin", "pinned", is_flag=True, help="Put it first in every session.")
@json_option
def command(
    text: tuple[str, ...],
    title: str,
    kind: str,
    concepts: tuple[str, ...],
    files: tuple[str, ...],
    supersedes: tuple[str, ...],
    pinned: bool,
    as_json: bool,
) -> None:
    """Save a note of your own.

    RULE:, LESSON:, DECISION: or TODO: at the start sets its type. A TEXT of - is read from standard input.

    \b
    Examples:
      dotmem remember "LESSON: run migrations before the tests"
      dotmem remember "DECISION: queues move to Postgres" --supersedes m7k2
    """
    from dotmem.notes.note import MAX_BYTES
    from dotmem.operations.save import Request
    from dotmem.recall.present import as_json as described

    words = decode(sys.stdin.buffer.read(4 * MAX_BYTES + 4)) if text == ("-",) else " ".join(text)
    request = Request(words, title, kind, concepts, files, supersedes, pinned=pinned, by_person=True)
    with memory_here() as memory:
        note, _, warning = memory.save(request)
    if warning:
        say(warning, err=True)
    if as_json:
        say_json(described(note))
    else:
        say_note(note, "Saved ")
