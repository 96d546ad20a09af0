"""Everything that commands print. Text from notes is made harmless before any colour is added."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dotmem.text import one_line, printable

if TYPE_CHECKING:
    from dotmem.notes.passage import Entry

Piece = str | tuple[str, str]  # text, or text and its style
_TYPE_COLOURS = {
    "rule": "magenta",
    "todo": "yellow",
    "lesson": "magenta",
    "decision": "blue",
    "bugfix": "red",
    "feature": "green",
    "discovery": "cyan",
}


def _styled(piece: Piece) -> str:
    text, style = (piece, "") if isinstance(piece, str) else piece
    text = printable(text)
    if not style or os.environ.get("NO_COLOR"):
        return text
    if style in ("bold", "dim"):
        return click.style(text, bold=True) if style == "bold" else click.style(text, dim=True)
    return click.style(text, fg=style)


def say(*pieces: Piece, err: bool = False) -> None:
    """Print a line. click drops the colours when the output is not a terminal."""
    click.echo("".join(map(_styled, pieces)), err=err)


def say_changes(lines: Iterable[str]) -> None:
    for line in lines:
        say(("• ", "green"), line.replace(f" {Path.home()}{os.sep}", f" ~{os.sep}"))


def say_json(value: Any) -> None:
    click.echo(json.dumps(value, indent=2))


def type_piece(name: str) -> Piece:
    return f"{one_line(name, 20):9}", _TYPE_COLOURS.get(name, "")


def say_note(note: "Entry", lead: str = "", excerpt: str = "") -> None:
    """Print a line for a note or a passage, and then its excerpt. A passage without one shows its start."""
    from dotmem.notes.dates import day
    from dotmem.notes.passage import Passage
    from dotmem.recall.present import marks, place_of, whose

    head: list[Piece] = [(note.id, "yellow"), (f"  {day(note.created)}  ", "dim"), type_piece(note.type)]
    warnings: list[Piece] = [(f"  [{mark}]", "red") for mark in marks(note)]
    if isinstance(note, Passage) and note.is_line:
        say(lead, *head, f" {place_of(note)}", *warnings)
        excerpt = excerpt or one_line(note.body, 600)
    elif isinstance(note, Passage) and note.is_record:
        say(lead, *head, f" {one_line(note.title, 140)}", (f"  {note.speaker}", "cyan"), *warnings)
        excerpt = excerpt or one_line(note.body, 480)
    elif isinstance(note, Passage):
        say(lead, *head, f" {note.speaker}", (f"  {one_line(note.title, 60)}", "dim"), *warnings)
        excerpt = excerpt or one_line(note.body, 240)
    else:
        owner = (f"  {whose(note)}".rstrip(), "cyan")
        say(lead, *head, f" {one_line(note.title, 140)}", owner, (f"  ~{note.tokens} tok", "dim"), *warnings)
    if excerpt:
        say(" " * (len(lead) + 11), excerpt)


def say_notes(notes: "Sequence[Entry]", if_none: str, *, as_json: bool) -> None:
    from dotmem.recall import present

    if as_json:
        say_json([present.as_json(note) for note in notes])
        return
    for note in notes:
        say_note(note)
    if not notes:
        say(if_none)


@contextmanager
def progress() -> Iterator[Callable[[int, int], None]]:
    """Yield a function that shows how many notes are done: as a bar on a terminal, and by quarters elsewhere."""
    bar = None
    quarters_shown = 0

    def update(done: int, total: int) -> None:
        nonlocal bar, quarters_shown
        if total < 500:
            return
        if not sys.stderr.isatty():
            quarters = 4 * done // total
            if quarters and quarters != quarters_shown:
                say(f"{done:,} of {total:,} notes and passages", err=True)
            quarters_shown = quarters
            return
        if bar is None:
            bar = open_bar.enter_context(click.progressbar(length=total, label="Reading", file=sys.stderr))
        bar.update(done - bar.pos)
        if done >= total:
            open_bar.close()
            bar = None

    with ExitStack() as open_bar:
        yield update
