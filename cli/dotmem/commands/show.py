from typing import TYPE_CHECKING, Any

import click

from dotmem.commands.common import json_option, memory_here_or_personal
from dotmem.commands.output import say, say_json

if TYPE_CHECKING:
    from dotmem.notes.note import Note


@click.command("show")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def command(ids: tuple[str, ...], as_json: bool) -> None:
    """Print whole notes, or the exchange around a passage.

    Any unique start of an id will do.

    \b
    Example:
      dotmem show m7k2 x3fa
    """
    with memory_here_or_personal() as memory, memory.workspace() as workspace:
        notes = [memory.get(name) for name in ids]
        exchanges = {note.id: memory.exchange(note) for note in notes if note.speaker}
        files = {note.id: workspace.library.holding(note).store.file(note.summary_path or note.path) for note in notes}
    if as_json:
        say_json([_as_json(note, exchanges.get(note.id, [])) for note in notes])
        return
    for place, note in enumerate(notes):
        say("\n" if place else "", (note.title, "bold"))
        if note.speaker:
            _say_exchange(note, exchanges[note.id], files[note.id])
        else:
            _say_note(note, files[note.id] if note.origin else f".memory/{note.summary_path or note.path}")


def _as_json(note: "Note", exchange: "list[Note]") -> dict[str, Any]:
    from dotmem.recall import present

    values = {**note.extra, **present.as_json(note), "body": note.body}
    if exchange:
        values["exchange"] = [_as_json(each, []) for each in exchange]
    return values


def _say_note(note: "Note", file: str) -> None:
    from dotmem.recall import present

    details = present.whole(note._replace(body="")).split("\n")[1:]
    for line in (*details, f"file: {file}"):
        say((line, "red" if line.startswith("[") else "dim"))
    if note.body:
        say(f"\n{note.body}")


def _say_exchange(passage: "Note", exchange: "list[Note]", file: str) -> None:
    from dotmem.recall import present

    say((f"A record of what was said in session {passage.session}", "dim"))
    say((f"file: {file}{' (aged, and now in git history)' if passage.aged else ''}", "dim"))
    for each in exchange:
        say("\n", (present.who_and_when(each), "yellow" if each.id == passage.id else "dim"))
        say(each.body)
