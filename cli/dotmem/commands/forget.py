from typing import TYPE_CHECKING

import click

from dotmem.commands.common import confirmed, memory_here_or_personal, yes_option
from dotmem.commands.output import say, say_note
from dotmem.errors import DotmemError
from dotmem.text import count, one_line

if TYPE_CHECKING:
    from dotmem.api import Memory
    from dotmem.notes.passage import Entry
    from dotmem.operations.forget_source import Source
    from dotmem.recall.workspace import Workspace

_CAVEAT = "Plain git on a clone that has not synced can still restore the text. If it was a secret, change it."


@click.command("forget")
@click.argument("name", metavar="[ID]", default="")
@click.option("--session", default="", metavar="ID", help="Forget a session: its conversation and all its notes.")
@click.option("--purge", "purging", is_flag=True, help="Also erase it from git history. This cannot be undone.")
@yes_option
def command(name: str, session: str, purging: bool, yes: bool) -> None:
    """Take a note, a passage, a session, a line or a chapter out of all recall.

    The id of a suggestion dismisses it, and that of a commit or a document's passage hides it.

    A note takes with it the passages that it came from, and a passage the notes that rest on it. The
    handbook's lines go with the notes that they cite.

    \b
    Examples:
      dotmem forget m7k2
      dotmem forget m7k2 --purge
      dotmem forget --session 9fa13bc4
    """
    from dotmem.operations import forget_lines, forget_source, purge, suggestions

    if bool(name) == bool(session):
        raise click.UsageError("Give either an ID or --session ID.")
    with memory_here_or_personal() as memory, memory.holding(name) as workspace:
        if purging:
            purge.finish(workspace)
        handbook = workspace.library.handbook
        before = {line.id for line in handbook.everything()}
        if not (session or purging) and (suggestion := suggestions.named(workspace, name)):
            suggestions.set_settled(workspace, suggestion)
            say(f"Dismissed {suggestion.id} for good: {suggestion.title}\nThe conversation stays as it is.")
        elif not (session or purging):
            _forget(memory, name)
        elif not purging:
            _forget_session(workspace, forget_source.find_session(workspace, session))
        elif session:
            _purge_source(workspace, forget_source.find_session(workspace, session), yes)
        elif line_ids := forget_lines.to_purge(workspace, name):
            _purge_lines(workspace, name, line_ids, yes)
        elif passage := forget_source.find_passage(workspace, name):
            _purge_source(workspace, passage, yes)
        else:
            _purge_note(memory, workspace, name, yes)
        if gone := before.difference(line.id for line in handbook.everything()):
            say(f"The handbook has {count(len(gone), 'line')} fewer.")


def _forget(memory: "Memory", name: str) -> None:
    from dotmem.notes.note import CHAPTER
    from dotmem.notes.passage import Passage

    note, derived, set_aside, passages = memory.forget(name)
    if isinstance(note, Passage) and note.is_record and note.type != CHAPTER:
        say(f"Hid {note.id}: {note.title}")
        say(f"The project still has this {note.type}. `dotmem restore {note.id}` stops hiding it.")
        return
    if isinstance(note, Passage):
        is_whole_chapter = note.type == CHAPTER and not note.is_line
        say(f"Forgot {note.id}: {one_line(note.title if is_whole_chapter else note.body, 100)}")
        if note.cites:
            say(f"What it cites is still in memory: {', '.join(note.cites)}")
    else:
        say(f"Forgot {note.id}: {note.title}")
        if note.sources:
            say(f"The {count(len(note.sources), 'aged note')} that it stood for went with it.")
        if note.teammate:
            say(f"It was by {one_line(note.teammate, 60)}, and the next sync forgets it for the whole team.")
    reason = "a note that rested on it" if isinstance(note, Passage) else "a lesson that repeated it"
    for other in derived:
        say(f"Forgot {other.id} too, {reason}.")
    if set_aside:
        say(f"Its file was not committed, so it was moved to {set_aside}")
    if passages:
        say(f"{count(passages, 'passage')} of your conversations went with it.")
    _say_what_stays(memory, note)
    say(f"`dotmem restore {note.id}` brings it back. --purge erases it for good, also from git history.")


def _say_what_stays(memory: "Memory", forgotten: "Entry") -> None:
    """Name what may go on telling agents the same thing, or its opposite."""
    from dotmem.notes.note import Note
    from dotmem.recall.instructions import Instructions

    for old in memory.in_force_again(forgotten):
        say(f"The {old.type} that it replaced holds again: {old.title} (`dotmem forget {old.id}` drops that too).")
    for path in sorted({item.path for item in Instructions(memory.project.checkout()).stating(forgotten)}):
        say(f"{path} says it too, and agents load that file. Take it out there yourself.")
    if isinstance(forgotten, Note) and forgotten.passages:
        with memory.workspace() as workspace:
            for other in workspace.catalog.of_session(forgotten.session):
                if other.type != "session" and other.passages and set(other.passages) <= set(forgotten.passages):
                    say(f"{other.id} came of the same words, and stays: {other.title}")


def _forget_session(workspace: "Workspace", source: "Source") -> None:
    from dotmem.operations.forget_source import forget_source

    notes = forget_source(workspace, source)
    say(f"Forgot session {source.session}: {count(len(source.passages), 'passage')} and {count(len(notes), 'note')}.")
    for note in notes:
        say_note(note, "  ")
    say(f"`dotmem restore --session {source.session}` brings it back. --purge erases it from git history too.")


def _purge_source(workspace: "Workspace", source: "Source", yes: bool) -> None:
    from dotmem.operations.purge import purge_source

    name = f"session {source.session}" if source.session else source.id
    listed: list[Entry] = [] if source.session else list(source.passages)
    for note in (*listed, *source.notes):
        say_note(workspace.library.holding(note).get(note.id) or note._replace(title="", body=""))
    extent = f"{count(len(source.passages), 'passage')} and {count(len(source.notes), 'note')}"
    _confirm(f"{name}, which is {extent},", yes)
    purge_source(workspace, source)
    say(f"Purged {name} from this machine. `dotmem sync` and `dotmem sync --conversations` purge the remotes.")
    say((f"The agent's own transcript is not touched. {_CAVEAT}", "yellow"))


def _purge_lines(workspace: "Workspace", name: str, ids: set[str], yes: bool) -> None:
    from dotmem.operations import purge

    for line in filter(None, map(workspace.library.handbook.get, sorted(ids))):
        say_note(line)
    _confirm(f"{count(len(ids), 'line')} of the handbook", yes)
    purge.purge_lines(workspace, name, ids)
    say(f"Purged {name} from this machine. `dotmem sync` purges the remote, and other clones when they sync.")
    say((_CAVEAT, "yellow"))


def _purge_note(memory: "Memory", workspace: "Workspace", name: str, yes: bool) -> None:
    from dotmem.operations import purge
    from dotmem.operations.outgoing import command_for

    note_id = purge.find_id(workspace, name)
    note = workspace.catalog.get(note_id)
    if note:
        say_note(note)
    passages = [each for _, ids in purge.origins_of(workspace, note_id) for each in ids]
    also = f", and the {count(len(passages), 'passage')} that it came from," if passages else ""
    _confirm(f"{note_id}{also}", yes)
    near = memory.search(note.title, limit=10) if note else []  # asked now, while the index is whole
    lessons = purge.purge(workspace, note_id).lessons
    sync = command_for(workspace.store)
    say(f"Purged {note_id}{also} from this machine. `{sync}` purges the remote, and other clones when they sync.")
    if passages:
        say("If your conversations have a remote, `dotmem sync --conversations` purges that.")
    if lessons:
        say(f"The lessons made from it went too: {', '.join(sorted(lessons))}")
    say((_CAVEAT, "yellow"))
    with memory.workspace() as here:
        kept = [(hit, here.library.holding(hit.note).get(hit.id)) for hit in near]
    similar = [hit for hit, now in kept if now and (now.title, now.body) == (hit.note.title, hit.note.body)][:3]
    if similar:
        say("These are on the same subject, and were kept:")
    for hit in similar:
        say_note(hit.note, "  ", hit.excerpt)


def _confirm(what: str, yes: bool) -> None:
    if not confirmed(f"Erase {what} from every commit, for good?", yes):
        raise DotmemError("Nothing was purged. Pass --yes to confirm.")
