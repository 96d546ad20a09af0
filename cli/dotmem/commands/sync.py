import sys
from functools import partial
from typing import TYPE_CHECKING

import click

from dotmem.commands.common import confirmed, workspace_here, yes_option
from dotmem.commands.output import say, say_note
from dotmem.errors import InputError
from dotmem.text import count

if TYPE_CHECKING:
    from dotmem.notes.note import Note

_NAMED = 50  # notes. A first sync may send thousands.


@click.command("sync")
@click.argument("url", default="")
@click.option("--conversations", is_flag=True, help="Sync your conversations, with a remote that is only yours.")
@click.option("--personal", is_flag=True, help="Sync your personal memory, with a remote that is only yours.")
@click.option("--redact", is_flag=True, help="First take secrets out of the commits that have not been sent.")
@click.option("--dry-run", is_flag=True, help="Only list the notes that would be sent for the first time.")
@yes_option
def command(url: str, conversations: bool, personal: bool, redact: bool, dry_run: bool, yes: bool) -> None:
    """Commit, pull, merge and push. A URL sets the remote.

    Given the code's own remote, by its URL or a name such as origin, memory goes onto a branch there, once you confirm.

    \b
    Examples:
      dotmem sync git@example.com:team/shop-memory.git
      dotmem sync
      dotmem sync origin
      dotmem sync --personal git@example.com:me/memory.git
      dotmem sync --conversations git@example.com:me/shop-conversations.git
    """
    from dotmem.cache.outline import Outline
    from dotmem.operations import personal as personal_notes
    from dotmem.operations import remotes, unsent
    from dotmem.operations.sync import sync
    from dotmem.recall import new_rules
    from dotmem.writing.handbook import rival_wordings
    from dotmem.writing.transaction import writing

    if conversations and personal:
        raise click.UsageError("Give --conversations or --personal, and not both: each has a remote of its own.")
    if dry_run and (conversations or url or redact):
        raise click.UsageError("--dry-run lists notes, whatever the remote. It goes only with --personal.")
    with personal_notes.opened() if personal else workspace_here() as workspace:
        if dry_run:
            with writing(workspace) as writer:
                notes = unsent.new_notes(writer)
            say(f"{count(len(notes), 'note')} would leave this machine for the first time.")
            for note in notes:
                say_note(note, "  ")
            return
        chosen = workspace.conversations() if conversations else workspace
        announce = partial(_announce, ask=bool(url and not yes and sys.stdin and sys.stdin.isatty()))
        outcome = sync(chosen, url, redact=redact, confirm=lambda question: confirmed(question, yes), announce=announce)
        arrived = new_rules.take(workspace.project, Outline(workspace.catalog).rules())
        rivals = rival_wordings(chosen.store)
    if outcome.redacted:
        say(f"Took secrets out of {count(outcome.redacted, 'place')} in history. Your files are as they were.")
    for note in outcome.received.forgotten:
        say((f"Forgotten on another machine: “{note.title}”. `dotmem restore {note.id}` brings it back.", "yellow"))
    for file in outcome.received.set_aside:
        say((f"A note that you had added to was purged on another machine. Your text is in {file}", "yellow"))
    for place in outcome.received.leftovers:
        say((f"The text of a purged note is still in {place}", "yellow"))
    for path, problem in rivals.items():
        say((f"{path}: {problem}.", "yellow"))
    sent = "sent ours" if outcome.pushed else "had nothing to send"
    if workspace.settings.read_only:
        sent = "sent nothing, as `read_only` is on"
    elif outcome.rewritten:
        sent = "rewrote its history"
    say(f"Synced with {outcome.url}: received {count(outcome.received.files, 'change')}, {sent}.")
    if outcome.not_rewritten:
        names = ", ".join(outcome.not_rewritten)
        say((f"Its other branches and tags may still hold the purged text. Delete them there: {names}", "yellow"))
    for line in new_rules.describe(arrived):
        say((line, "yellow"))
    if not (conversations or personal) and (warning := remotes.moved(workspace.project, outcome.url)):
        say((warning, "yellow"))
    if outcome.pointer:
        say(f"Wrote {outcome.pointer}. Commit it, and `dotmem init` will offer this memory to your teammates.")


def _announce(notes: "list[Note]", *, ask: bool) -> None:
    say(f"Sending {count(len(notes), 'note')} for the first time:")
    for note in notes[:_NAMED]:
        say_note(note, "  ")
    if notes[_NAMED:]:
        say(f"  and {len(notes) - _NAMED:,} more")
    if ask and not click.confirm("Send them?", default=True, err=True):
        raise InputError("Nothing was sent. `dotmem sync --dry-run` lists them, and `dotmem forget` keeps one back.")
