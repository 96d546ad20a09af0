from typing import TYPE_CHECKING

import click

from dotmem.commands.common import confirmed, memory_here, yes_option
from dotmem.commands.output import say, say_note
from dotmem.errors import DotmemError
from dotmem.text import count

if TYPE_CHECKING:
    from dotmem.api import Memory


@click.command("forget")
@click.argument("name", metavar="ID")
@click.option("--purge", "purging", is_flag=True, help="Also erase it from git history. This cannot be undone.")
@yes_option
def command(name: str, purging: bool, yes: bool) -> None:
    """Take a note out of all recall.

    \b
    Examples:
      dotmem forget m7k2
      dotmem forget m7k2 --purge
    """
    with memory_here() as memory:
        if purging:
            _purge(memory, name, yes)
        else:
            _forget(memory, name)


def _forget(memory: "Memory", name: str) -> None:
    forgotten = memory.forget(name)
    entry = forgotten.note
    say(f"Forgot {entry.id}: {entry.title}")
    if entry.sources:
        say(f"The {count(len(entry.sources), 'aged note')} that it stood for went with it.")
    for lesson in forgotten.lessons:
        say(f"Forgot {lesson.id} too, a lesson that repeated it.")
    if forgotten.set_aside:
        say(f"Its file was not committed, so it was moved to {forgotten.set_aside}")
    say(f"`dotmem restore {entry.id}` brings it back. It stays in git history; --purge erases it there too.")


def _purge(memory: "Memory", name: str, yes: bool) -> None:
    from dotmem.operations import purge

    with memory.workspace() as workspace:
        note_id = purge.find_id(workspace, name)
        entry = workspace.catalog.get(note_id)
        if entry:
            say_note(entry)
        if not confirmed(f"Erase {note_id} from every commit, for good?", yes):
            raise DotmemError("Nothing was purged. Pass --yes to confirm.")
        lessons = purge.purge(workspace, note_id).lessons
    say(f"Purged {note_id} from this machine. `dotmem sync` purges the remote, and other clones when they sync.")
    if lessons:
        say(f"The lessons made from it went too: {', '.join(sorted(lessons))}")
    caveat = "Plain git on a clone that has not synced can still restore the text. If it was a secret, change it."
    say((caveat, "yellow"))
    similar = memory.search(entry.title, limit=3) if entry else []
    if similar:
        say("These notes are on the same subject, and were kept:")
    for hit in similar:
        say_note(hit.note, "  ")
