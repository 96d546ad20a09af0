import os
import sys

import click

from dotmem.commands.common import chosen_scope, json_option, limit_options, list_option, memory_here
from dotmem.commands.output import say, say_json, say_note
from dotmem.project import registry as projects
from dotmem.text import decode


@click.command("remember")
@click.argument("text", nargs=-1, required=True)
@click.option("--title", default="", help="Instead of the first sentence.")
@click.option("--type", "kind", default="", metavar="TYPE", help="Such as lesson or decision (discovery).")
@list_option("--concept", "concepts", metavar="NAME", help="A subject that it belongs to.")
@list_option("--file", "files", metavar="PATH", help="A file that it is about.")
@list_option("--supersedes", metavar="ID", help="A note that it reverses.")
@click.option("--pin", "pinned", is_flag=True, help="Put it first in every session.")
@click.option("--private", is_flag=True, help="Yours, in this project only. A rule, unless you say.")
@click.option("--personal", is_flag=True, help="For all your projects, and never shared. A rule, unless you say.")
@limit_options
@json_option
def command(
    text: tuple[str, ...],
    title: str,
    kind: str,
    concepts: tuple[str, ...],
    files: tuple[str, ...],
    supersedes: tuple[str, ...],
    pinned: bool,
    private: bool,
    personal: bool,
    paths: tuple[str, ...],
    branch: str,
    until: str,
    as_json: bool,
) -> None:
    """Save a note of your own.

    RULE:, LESSON:, DECISION: or TODO: at the start sets its type. A TEXT of - is read from standard input.

    \b
    Examples:
      dotmem remember "LESSON: run migrations before the tests"
      dotmem remember "DECISION: queues move to Postgres" --supersedes m7k2
      dotmem remember "RULE: no deploys" --branch main --until 2031-01-06
      dotmem remember --private "Answer me in Spanish"
      dotmem remember --personal "Use conventional commits"
    """
    from dotmem.notes.note import MAX_BYTES
    from dotmem.notes.scope import Limits
    from dotmem.operations import personal as personal_notes
    from dotmem.operations.move import worth_moving
    from dotmem.operations.save import Request, save
    from dotmem.project import announcement
    from dotmem.recall.present import as_json as described

    words = " ".join(text)
    if text == ("-",):
        data = sys.stdin.buffer.read(4 * MAX_BYTES + 4)
        words = decode(data, "strict" if len(data) <= 4 * MAX_BYTES else "replace")  # refused below, as too long
    scope, limits = chosen_scope(private=private, personal=personal), Limits(paths, branch, until)
    request = Request(words, title, kind, concepts, files, supersedes, pinned=pinned, by_person=True, limits=limits)
    if personal and not projects.find(os.getcwd()):
        with personal_notes.opened() as workspace:
            note, _, warning = save(workspace, request)
    else:
        with memory_here() as memory:
            note, _, warning = memory.save(request, scope)
            if worth_moving(memory.project, [note]):
                warning = f"{warning} {announcement.suggest_moving(note.id)}".strip()
    if warning:
        say(warning, err=True)
    if as_json:
        say_json(described(note))
    else:
        say_note(note, "Saved ")
