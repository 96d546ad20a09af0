import click

from dotmem.commands.common import confirmed, memory_here, yes_option
from dotmem.commands.output import say, say_entry
from dotmem.errors import DotmemError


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
    from dotmem.recall.search import search
    from dotmem.workflows import curate, purge

    with memory_here() as memory:
        if not purging:
            say(f"Forgot {curate.forget(memory, name).id}. It stays in git history; --purge erases it there too.")
            return
        note_id = purge.find_id(memory, name)
        if entry := memory.catalog.get(note_id):
            say_entry(entry)
        if not confirmed(f"Erase {note_id} from every commit, for good?", yes):
            raise DotmemError("Nothing was purged. Pass --yes to confirm.")
        purge.purge(memory, note_id)
        similar = search(memory, entry.title, limit=3) if entry else []
    say(f"Purged {note_id} from this machine. `dotmem sync` purges the remote, and other clones when they sync.")
    caveat = "Plain git on a clone that has not synced can still restore the text. If it was a secret, change it."
    say((caveat, "yellow"))
    if similar:
        say("These notes are on the same subject, and were kept:")
    for hit in similar:
        say_entry(hit.entry, "  ")
