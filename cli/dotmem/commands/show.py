from typing import TYPE_CHECKING, Any

import click

from dotmem.commands.common import json_option, memory_here_or_personal
from dotmem.commands.output import say, say_json

if TYPE_CHECKING:
    from dotmem.notes.note import Note
    from dotmem.notes.passage import Entry, Passage


@click.command("show")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def command(ids: tuple[str, ...], as_json: bool) -> None:
    """Print whole notes, chapters, or the exchange around a passage.

    Any unique start of an id will do. A chapter goes by its file's name, and one of its lines comes with its sources.

    \b
    Example:
      dotmem show m7k2 x3fa
      dotmem show payment-retries.md
    """
    from dotmem.notes.note import CHAPTER
    from dotmem.notes.passage import Passage
    from dotmem.recall import present

    with memory_here_or_personal() as memory, memory.workspace() as workspace:
        notes = [memory.get(name) for name in ids]
        exchanges = {note.id: memory.exchange(note) for note in notes if isinstance(note, Passage)}
        sources = {note.id: memory.sources(note) for note in notes if isinstance(note, Passage)}
        stores = {note.id: workspace.library.holding(note).store for note in notes}
    if as_json:
        say_json([_as_json(note, exchanges.get(note.id, [])) for note in notes])
        return
    for place, note in enumerate(notes):
        say("\n" if place else "", (note.title, "bold"))
        if isinstance(note, Passage) and note.type == CHAPTER:
            section = f"{note.heading} · " if note.heading else ""
            say(section, present.of_handbook(note, sources[note.id]).partition("\n")[2])
        elif isinstance(note, Passage):
            _say_exchange(note, exchanges[note.id], stores[note.id].file(note.path))
        else:
            path = note.summary_path or note.path
            _say_note(note, stores[note.id].file(path) if note.origin else f".memory/{path}")


def _as_json(note: "Entry", exchange: "list[Passage]") -> dict[str, Any]:
    from dotmem.notes.note import Note
    from dotmem.recall import present

    extra = note.extra if isinstance(note, Note) else {}
    values = {**extra, **present.as_json(note), "body": note.body}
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


def _say_exchange(passage: "Passage", exchange: "list[Passage]", file: str) -> None:
    from dotmem.recall import present

    if passage.is_record:
        say(("\n".join(present.about(passage)), "dim"))
    else:
        say((f"A record of what was said in session {passage.session}", "dim"))
        say((f"file: {file}{' (aged, and now in git history)' if passage.aged else ''}", "dim"))
    for each in exchange:
        say("\n", (present.who_and_when(each), "yellow" if each.id == passage.id else "dim"))
        say(each.body)
